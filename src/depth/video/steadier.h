// Steadies a sequence of completed frames. It knows nothing of the model that completed them.
#pragma once

#include "compute/parallel.h"
#include "depth/staged.h"
#include "depth/video/scene_motion.h"

namespace mendfield::depth {

/// A Kalman filter for each pixel, which moves with the scene. Depths are compared by their ratio, so
/// variances are those of shares of the depth.
class Steadier {
 public:
  explicit Steadier(const VideoOptions& options) : motion_(options) {}

  /// Changes the estimates in `result`, and their `risk` unless that is empty. Returns false if it started
  /// afresh, and so changed nothing.
  bool steady(const VideoFrame& frame, const HostMaps& result, Image<float>& risk);

  void reset() { has_past_ = false; }

 private:
  struct Belief {
    float depth;  ///< NaN if there is none.
    float variance;
  };

  /// A thread's working rows.
  enum WorkRow {
    kFromY,
    kFromX,
    kGain,
    kDrift,
    kUnrest,
    kMovedShare,
    kPast,
    kPastVariance,
    kFresh,
    kFreshVariance,
    kMotion,
    kRows
  };
  float* scratch(WorkRow row) { return scratch_.row(kRows * thread_index() + row); }

  /// Sets the grids below from a lattice of samples. Returns false at a cut.
  bool compare_with_past(const HostMaps& result);
  void spread_photo_change();
  /// Turns the cells' sums into means over their surroundings.
  void average_cells();
  /// What the past says of a place in the earlier frame.
  [[nodiscard]] Belief recall(float from_y, float from_x) const;
  void remember_row(int y, const HostMaps& result);
  void update_row(int y, const HostMaps& result, Image<float>& risk);
  SceneMotion::Row traced_row(int y, const HostMaps& result);

  SceneMotion motion_;
  bool has_past_ = false;
  bool had_photo_ = false;
  Image<float> past_, past_variance_;
  Image<float> past_risk_;
  Image<float> present_, present_variance_;
  /// For each cell: the share by which the depths around it have changed, and the variance that is left.
  Image<float> drift_, unrest_;
  Image<float> moved_;  ///< For each cell: the share of the depths around it that changed their surface.
  Image<float> weights_;
  Image<float>
      photo_change_;  ///< For each sample: the levels by which the photo has changed, past its noise.
  Image<float> sampled_change_;  ///< The same before it is spread, with a rim.
  Image<float> scratch_;
  Image<int> columns_;  ///< For each thread.
};

}  // namespace mendfield::depth
