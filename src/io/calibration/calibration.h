// What a calibration file says, whatever its format: a rig of sensors.
#pragma once

#include <string>
#include <vector>

#include "mendfield/calibration.h"

namespace mendfield::io {

enum class SensorRole { other, color, depth, infrared };

struct Sensor {
  std::string name{};
  SensorRole role = SensorRole::other;
  /// One for each mode, of which the first is the default. A LiDAR or an IMU has none.
  std::vector<Intrinsics> modes{};
  /// From a frame that all of the file's sensors share.
  std::optional<Pose> from_rig{};
  /// Why it cannot be used as a camera. That matters only if it is asked for.
  std::string fault{};
};

/// Names are as in `read_intrinsics`. Each function throws InvalidInput with the file's name.
class Calibration {
 public:
  explicit Calibration(const std::filesystem::path& path);
  /// `origin` stands before each message, if it is not empty.
  Calibration(std::string_view text, std::string origin);

  /// If `name` is empty, `role` says which camera is meant. A size picks among its modes.
  [[nodiscard]] Intrinsics camera(SensorRole role, std::string_view name = {}, int height = 0,
                                  int width = 0) const;
  [[nodiscard]] Pose pose(std::string_view source = {}, std::string_view target = {}) const;
  /// The pose of a video's frame, unless its tracker has lost it.
  [[nodiscard]] std::optional<Pose> tracked_pose() const;

  std::vector<Sensor> sensors;
  /// One that the file gives without naming its sensors: from the depth sensor to the colour camera.
  std::optional<Pose> lone_pose;
  std::string pose_fault;  ///< Why the file's pose cannot be used.

 private:
  [[nodiscard]] const Sensor& pick(SensorRole role, std::string_view name) const;
  [[nodiscard]] std::string names() const;
  template <class Work>
  auto naming_origin(const Work& work) const;

  std::string origin_;
};

}  // namespace mendfield::io
