// The flags that say where the cameras stand, and the registration that follows from them.
#pragma once

#include "cli/command.h"
#include "cli/frames.h"
#include "io/calibration/calibration.h"
#include "mendfield/rig.h"

namespace mendfield::cli {

class CameraFlags {
 public:
  void add_to(Command& command);
  /// Throws UsageError if a flag is missing or of no use, and reads the files that serve every frame.
  void check(bool writes_geometry, bool follows_poses);

  [[nodiscard]] bool registers() const { return !calibration.path.empty() || !pose_path_.empty(); }
  [[nodiscard]] std::optional<double> depth_scale() const { return scale_; }
  /// Throws UsageError for a scan that nothing places.
  [[nodiscard]] bool is_scan(const std::filesystem::path& path) const;

  /// For an image of this size, or in its default mode for 0 x 0.
  [[nodiscard]] Intrinsics color_camera(const FrameFiles& frame, int height, int width) const;
  /// The height and width that the colour camera speaks of, which tell which way up its photo is.
  [[nodiscard]] std::pair<int, int> photo_size(const FrameFiles& frame) const;

  /// For images of these sizes. The photo need not be given.
  [[nodiscard]] Rig rig(const FrameFiles& frame, const ImageView& depth, const ImageView& photo) const;
  /// A map of the photo's size or, if there is none, of the colour camera's.
  [[nodiscard]] Image<float> project(const FrameFiles& frame, const ImageView& points, const ImageView& photo,
                                     const RunOptions& run) const;

  Input calibration{{"calib", "calibration"}, {}, {".json", ".txt", ".xml", ".yaml", ".yml"}};

 private:
  /// One part of the calibration, which its own flag may replace.
  [[nodiscard]] io::Calibration part(const std::optional<io::Calibration>& own,
                                     const FrameFiles& frame) const;
  [[nodiscard]] Intrinsics resized_if_asked(const Intrinsics& camera, int height, int width) const;
  [[nodiscard]] Pose pose(const FrameFiles& frame) const;

  std::string intrinsics_source_;
  std::string depth_intrinsics_source_;
  std::filesystem::path pose_path_;
  std::optional<io::Calibration> intrinsics_;
  std::optional<io::Calibration> depth_intrinsics_;
  std::optional<io::Calibration> pose_;
  std::string color_name_;
  std::string depth_name_;
  int stated_height_ = 0;
  int stated_width_ = 0;
  bool resize_ = false;
  std::optional<double> scale_;
};

}  // namespace mendfield::cli
