// Depth completion for a sensor that stands beside the colour camera.
#pragma once

#include <memory>

#include "mendfield/depth.h"

namespace mendfield {

struct Rig {
  Intrinsics depth_camera;
  Intrinsics color_camera;
  Pose pose = kIdentityPose;  ///< From the depth camera's frame to the colour camera's.
  double scale = 0.001;       ///< Metres per unit of depth.
};

/// A DepthCompleter for maps that are not registered yet. If the photo is at least 1.75 times as fine as the
/// sensor, the map is upsampled under the photo's guidance before it is moved into the photo's view.
class RigCompleter {
 public:
  /// `confidence` has the depth map's size, and `region` the result's. `temporal` is as in VideoOptions.
  explicit RigCompleter(const Rig& rig, const DepthOptions& options = {}, bool temporal = false);
  RigCompleter(RigCompleter&&) noexcept;
  RigCompleter& operator=(RigCompleter&&) noexcept;
  ~RigCompleter();

  /// As in DepthCompleter, with the colour camera's `pose`. All arrays of the result have the photo's size
  /// or, if there is none, the size that the colour camera states.
  const DepthResult& complete(const ImageView& depth, const ImageView& color = {},
                              const ImageView& confidence = {}, const ImageView& prior = {},
                              const std::optional<Pose>& pose = {});

  /// The last frame in the photo's view, before its holes were filled.
  [[nodiscard]] const Image<float>& registered() const;

  /// For frames that each have their own calibration. Poses keep to the first colour camera.
  void set_rig(const Rig& rig);

  /// Forgets the past frames.
  void reset();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mendfield
