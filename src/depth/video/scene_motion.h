// Where each pixel of a frame was in the frame before: by the camera's poses if both frames have one, and
// otherwise by the optical flow of the photo or, without a photo, of the depth itself.
#pragma once

#include <optional>

#include "camera/lens.h"
#include "depth/registration.h"
#include "depth/video/optical_flow.h"
#include "mendfield/depth.h"

namespace mendfield::depth {

/// What a `DepthCompleter` was given for one frame.
struct VideoFrame {
  ImageView depth;
  ImageView color;
  std::optional<Pose> pose;
};

/// Throws InvalidInput if there is a pose that cannot be used with these options.
void require_usable_pose(const std::optional<Pose>& pose, const VideoOptions& options, DepthKind kind);

class SceneMotion {
 public:
  /// One row's places in the earlier frame, and the factors by which the camera's move changed their depths.
  /// Each has room for kMaxLanes more.
  struct Row {
    float *y, *x, *gain;
  };

  explicit SceneMotion(const VideoOptions& options) : options_(options) {}

  /// Takes the next frame with its completed depth. Rows may be traced only if it `follows` the last one.
  void push(const VideoFrame& frame, const Image<float>& depth, bool follows);

  /// `depth` is row y of the latest frame. A place is NaN if it is not known.
  void trace_row(int y, std::span<const float> depth, Row row) const;

  [[nodiscard]] const OpticalFlow& flow() const { return flow_; }

 private:
  void push_photo(const ImageView& color, int height, int width);
  void push_depth(const Image<float>& depth);

  VideoOptions options_;
  OpticalFlow flow_;
  PhotoResizer resizer_;
  std::optional<Pose> pose_;
  std::optional<camera::Reprojection> to_earlier_;
  bool has_poses_ = false;
};

}  // namespace mendfield::depth
