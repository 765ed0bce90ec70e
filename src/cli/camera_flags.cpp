#include "cli/camera_flags.h"

#include <cmath>

#include "cli/shared_flags.h"
#include "io/cloud.h"

namespace mendfield::cli {
namespace {

/// A file or, if there is none of that name, the numbers themselves.
std::optional<io::Calibration> calibration_from(const std::string& source) {
  if (source.empty()) return std::nullopt;
  const bool numbers = !std::filesystem::exists(source) && source.find_first_of(", ") != std::string::npos &&
                       source.find('/') == std::string::npos;
  return numbers ? io::Calibration(source, source) : io::Calibration(source);
}

}  // namespace

void CameraFlags::add_to(Command& command) {
  command.section("Cameras");
  command.option("--calibration", calibration.path,
                 "Both sensors and the pose between them; registers the depth to the photo");
  command.option("--pose", pose_path_,
                 "From the depth sensor to the colour camera, in metres; also registers");
  command.option("--intrinsics", intrinsics_source_, "The colour camera: a file, or fx,fy,cx,cy");
  command.option("--depth-intrinsics", depth_intrinsics_source_, "The depth camera, likewise");
  command.option("--camera", color_name_, "Which of a file's cameras took the photo");
  command.option("--depth-camera", depth_name_, "Which of a file's sensors measured the depth");
  command.option("--depth-scale", scale_, "Metres per unit; by default 0.001 for a map and 1 for a scan");
  add_size_flag(command, "--intrinsics-size", stated_height_, stated_width_,
                "The image that --intrinsics refer to; by default the depth map or the photo");
  command.flag("--resize-intrinsics", resize_, "The images to register were scaled after the calibration");
}

void CameraFlags::check(bool writes_geometry, bool follows_poses) {
  const bool needs_camera = writes_geometry || follows_poses;
  const bool has_camera = !intrinsics_source_.empty() || !calibration.path.empty();
  if ((needs_camera || registers()) && !has_camera)
    throw UsageError(fmt::format("{} requires --intrinsics", registers()     ? "--pose"
                                                             : follows_poses ? "--poses"
                                                                             : "--cloud or --mesh"));
  if (!registers() &&
      (!depth_intrinsics_source_.empty() || !depth_name_.empty() || (scale_ && !follows_poses) || resize_)) {
    throw UsageError(
        "--depth-intrinsics, --depth-camera, --depth-scale and --resize-intrinsics require --calibration or "
        "--pose");
  }
  if (!registers() && !needs_camera && (has_camera || !color_name_.empty() || stated_width_ != 0))
    throw UsageError("--intrinsics, --camera and --intrinsics-size require --cloud, --mesh or --pose");
  intrinsics_ = calibration_from(intrinsics_source_);
  depth_intrinsics_ = calibration_from(depth_intrinsics_source_);
  if (!pose_path_.empty()) pose_.emplace(pose_path_);
}

bool CameraFlags::is_scan(const std::filesystem::path& path) const {
  if (!registers() && io::lowercase(path.extension().string()) == ".npy") return false;
  const bool holds_points = io::holds_points(path);
  if (holds_points && !registers())
    throw UsageError("a scan requires --calibration, or --intrinsics and --pose");
  return holds_points;
}

io::Calibration CameraFlags::part(const std::optional<io::Calibration>& own, const FrameFiles& frame) const {
  return own ? *own : io::Calibration(frame[calibration]);
}

Intrinsics CameraFlags::resized_if_asked(const Intrinsics& camera, int height, int width) const {
  return resize_ && camera.width != 0 && width != 0 ? camera.resized(height, width) : camera;
}

Intrinsics CameraFlags::color_camera(const FrameFiles& frame, int height, int width) const {
  Intrinsics camera = part(intrinsics_, frame).camera(io::SensorRole::color, color_name_, height, width);
  if (stated_width_ != 0 || stated_height_ != 0) {
    camera.width = stated_width_;
    camera.height = stated_height_;
  }
  return resized_if_asked(camera, height, width);
}

std::pair<int, int> CameraFlags::photo_size(const FrameFiles& frame) const {
  const Intrinsics camera = color_camera(frame, 0, 0);
  const auto twice = [](double centre) { return static_cast<int>(std::clamp(2 * centre, 1.0, 1e6)); };
  return camera.width != 0 ? std::pair(camera.height, camera.width)
                           : std::pair(twice(camera.cy), twice(camera.cx));
}

Pose CameraFlags::pose(const FrameFiles& frame) const {
  return part(pose_, frame).pose(depth_name_, color_name_);
}

Rig CameraFlags::rig(const FrameFiles& frame, const ImageView& depth, const ImageView& photo) const {
  if (!depth_intrinsics_ && !frame.has(calibration))
    throw UsageError("--pose requires --depth-intrinsics for a depth map");
  const Pose motion = pose(frame);
  const Intrinsics sensor =
      part(depth_intrinsics_, frame).camera(io::SensorRole::depth, depth_name_, depth.height, depth.width);
  return {resized_if_asked(sensor, depth.height, depth.width), color_camera(frame, photo.height, photo.width),
          motion, scale_.value_or(Rig().scale)};
}

Image<float> CameraFlags::project(const FrameFiles& frame, const ImageView& points, const ImageView& photo,
                                  const RunOptions& run) const {
  Image<float> map = project_points(points, color_camera(frame, photo.height, photo.width), pose(frame),
                                    {photo.height, photo.width, scale_, run.threads});
  require(!points.given() || std::ranges::any_of(map.elements(), [](float depth) { return depth > 0; }),
          "no measurement lands in the colour camera's view; the pose must lead from the depth sensor to it");
  return map;
}

}  // namespace mendfield::cli
