// Runs any gated model's description, for inference and for training, on any device.
#pragma once

#include <deque>
#include <map>
#include <span>

#include "gated/stage.h"

namespace mendfield::gated {

/// Arrays of the results' size, laid out as in Frames.
struct Truth {
  ImageView values;  ///< NaN where unknown.
  ImageView cost;    ///< What an error of one level costs. It is positive.
};

/// Once it has met its largest frames, it allocates nothing.
class Executor {
 public:
  struct Options {
    bool uncertainty = false;
    bool training = false;
  };

  /// `field` and the frames' arrays must stay as they are until the last call that uses them.
  void prepare(const LoadedField& field, const Frames& frames, const Options& options);

  [[nodiscard]] int stage_count() const { return stage_count_; }
  /// The pipeline's first stages, if their scale is too coarse for these frames. They are not counted above.
  [[nodiscard]] int skipped_stages() const { return skipped_stages_; }
  /// Stages must run in order. Returns the solver's iterations.
  int run_stage(int index) { return stages_[index].run(); }
  void run();

  /// After the last stage. The arrays are on the field's device.
  void write(const ResultArrays& out);

  /// After the last stage, in training: queues the loss, and adds its gradient to `by_weights` if that is
  /// given. That array needs room for kMaxLanes floats past the last weight.
  void score(const Truth& truth, Address<float> by_weights = {});
  /// Waits for that work. Each frame's loss is summed over the stages, and its mean error is the last one's.
  void read_losses(std::span<CropLoss> losses);

  [[nodiscard]] MultigridField& multigrid() { return multigrids_[0]; }

 private:
  /// Rounds of moving flying pixels onto a surface.
  static constexpr int kSnaps = 4;

  void read_truth(const Truth& truth);

  Scene scene_;
  std::map<int, MultigridField> multigrids_;  // By their halvings.
  std::deque<Stage> stages_;
  int stage_count_ = 0;
  int skipped_stages_ = 0;
  bool sharp_ = false;

  PlaneStore result_store_;
  std::vector<std::array<PlaneView, 1 + kSnaps>> result_planes_;

  PlaneStore truth_store_;
  std::vector<Evidence> truths_;
  std::array<DeviceBuffer<std::byte>, 2> truth_copies_;
  PlaneStore sum_store_;
  std::vector<PlaneView> sums_;
  DeviceBuffer<CropLoss> losses_;
  std::vector<CropLoss> stage_losses_;
};

}  // namespace mendfield::gated
