// Runs any gated model's description, for inference and for training, on any device.
#pragma once

#include <deque>
#include <span>

#include "gated/stage.h"

namespace mendfield::gated {

/// Arrays of the results' size, laid out as in Frames.
struct Truth {
  ImageView values;  ///< NaN where unknown.
  ImageView cost;    ///< What an error of one level costs. It is positive.
};

/// The stages that run for a result of this size from measurements of that one. The first are left out if
/// their grid is too close to that of coarse measurements.
std::span<const StageDescription> stages_for(const Description& description, Offset size,
                                             Offset measured_size, const Conditions& conditions,
                                             bool has_guess = false, bool uncertainty = false);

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
  [[nodiscard]] const Stage& stage(int index) const { return stages_[index]; }
  /// Stages must run in order.
  void run_stage(int index) { stages_[index].run(); }
  void run();
  /// The solvers' iterations since the last call. It may wait for the device.
  int take_iterations();

  /// After the last stage. The arrays are on the field's device.
  void write(const ResultArrays& out);

  /// After the last stage, in training: queues the loss, and adds its gradient to `by_weights` if that is
  /// given. That array needs room for kMaxLanes floats past the last weight.
  void score(const Truth& truth, Address<float> by_weights = {});
  /// Waits for that work. Each frame's loss is summed over the stages, and its mean error is the last one's.
  void read_losses(std::span<CropLoss> losses);

 private:
  /// Rounds of moving flying pixels onto a surface.
  static constexpr int kSnaps = 4;

  void read_truth(const Truth& truth);

  Scales scales_;
  linear::Tape tape_;
  std::deque<Stage> stages_;
  int stage_count_ = 0;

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
