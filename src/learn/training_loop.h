// What training any model involves besides the mathematics: progress, checkpoints, resuming and validation.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "compute/job.h"
#include "core/model_contents.h"
#include "mendfield/example.h"

namespace mendfield::learn {

/// A step may depend only on its number and on what `store` saves, so a resumed run equals an unbroken one.
class Trainer {
 public:
  virtual ~Trainer() = default;

  /// Returns the step's loss.
  virtual double step(int number) = 0;
  /// The error on examples that training leaves out, if the trainer has some.
  virtual std::optional<double> validate() { return std::nullopt; }
  virtual void store_model(ModelContents& contents) const = 0;
  virtual void store_state(ModelContents& checkpoint) const = 0;
  virtual void restore(const ModelContents& checkpoint) = 0;
};

struct TrainingPlan {
  std::string kind;
  int steps = 0;
  /// Stored with the model, as are the steps and the seed. A checkpoint resumes only if they are the same.
  std::map<std::string, std::string> settings;
  CheckpointOptions checkpoint;
  bool has_gpu_path = false;
  std::string timed_as = "training";  ///< The steps' name among the summary's times.
  /// Other values of those settings with which a checkpoint resumes too.
  std::map<std::string, std::string> also_resumes{};
};

/// A short text that differs if the bytes do, for a plan's settings.
std::string digest_of(std::span<const std::byte> bytes);
/// Likewise of the examples' values and kinds, whatever their types and strides.
std::string digest_of(std::span<const Example> examples);

/// The loop alone, for a job that goes on afterwards.
Model run_steps(Trainer& trainer, const TrainingPlan& plan, Job& job);

TrainingResult run_training(TrainingPlan plan, const RunOptions& run,
                            FunctionRef<std::unique_ptr<Trainer>()> make_trainer);

}  // namespace mendfield::learn
