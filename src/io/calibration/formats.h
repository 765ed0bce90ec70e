// The readers of calibration formats. Each adds what it finds, and returns whether the text was its kind.
#pragma once

#include <span>

#include "io/calibration/calibration.h"
#include "io/calibration/document.h"

namespace mendfield::io {

bool read_azure_kinect(const Node& root, Calibration& out);
bool read_colmap(std::string_view text, Calibration& out);
bool read_kitti(std::string_view text, Calibration& out);
bool read_middlebury(std::string_view text, Calibration& out);

/// OpenCV, ROS, Kalibr, ORB-SLAM, RealSense, Open3D and nerfstudio, which all name their fields.
bool read_named_fields(const Node& root, Calibration& out);

/// A table, a matrix or four numbers, as people type them. Throws InvalidInput if it is none of them.
void read_typed_numbers(std::string_view text, Calibration& out);

/// K = [fx 0 cx; 0 fy cy; 0 0 1] at the top left of a 3x3, 3x4 or 4x4 matrix, or the transpose of a 3x3.
std::optional<Intrinsics> camera_of_matrix(std::span<const double> numbers);

/// From the rows of a 3x4 or 4x4 matrix, or from those of a 3x3 rotation and a translation.
Pose pose_of_matrix(std::span<const double> numbers);
Pose pose_of_parts(std::span<const double> rotation, std::span<const double> translation);

/// Throws InvalidInput unless both are whole numbers.
void set_size(Intrinsics& camera, double width, double height);

/// Coefficients in OpenCV's order. Throws InvalidInput if they have terms that `Intrinsics` lacks.
void set_distortion(Intrinsics& camera, std::span<const double> coefficients);

/// The role that a name such as "rgb_camera" speaks of.
SensorRole role_of(std::string_view name);

}  // namespace mendfield::io
