// Calibration files. docs/cameras.md lists the formats. Link `mendfield::io`.
#pragma once

#include <filesystem>
#include <string_view>

#include "mendfield/camera.h"

namespace mendfield {

/// `camera` picks one of several by its name or number, or as "color" or "depth". By default it is the
/// colour camera, or else the first. Where the file holds a camera's modes, as an Azure Kinect's does,
/// `height` and `width` pick the mode.
Intrinsics read_intrinsics(const std::filesystem::path& path, std::string_view camera = {}, int height = 0,
                           int width = 0);

/// The pose from the sensor `source` to the sensor `target`: by default from the depth camera or LiDAR to
/// the colour camera. A file may also hold just a 4x4 or 3x4 matrix.
Pose read_pose(const std::filesystem::path& path, std::string_view source = {}, std::string_view target = {});

/// `read_intrinsics` for a file's content.
Intrinsics parse_intrinsics(std::string_view text);

}  // namespace mendfield
