// The readers of calibration formats. Each adds what it finds, and returns whether the file was its kind.
#pragma once

#include <span>

#include "core/check.h"
#include "core/function_ref.h"
#include "io/calibration/calibration.h"
#include "io/calibration/document.h"

namespace mendfield::io {

bool read_azure_kinect(const Node& root, Calibration& out);
bool read_colmap(const Node& root, Calibration& out);
bool read_kitti(const Node& root, Calibration& out);
bool read_middlebury(const Node& root, Calibration& out);

/// OpenCV, ROS, Kalibr, ORB-SLAM, RealSense, Open3D, nerfstudio and all others that name their fields.
void read_named_fields(Node root, Calibration& out);
void read_named_pose(const Node& root, Calibration& out);

Node parse_typed_text(std::string_view text);
/// If no field names a camera or a pose, the one run of numbers gets the key that its shape speaks of.
void name_bare_numbers(Node& root);

/// What the readers of named fields know. Keys are plain words.
bool is_field_name(const std::string& word);
bool is_rotation_name(const std::string& key);
bool is_pose_part(const std::string& key);
bool names_camera_or_pose(const Node& field);

/// With the camera that `read` returns, or with the fault that it throws.
Sensor sensor_of(std::string name, SensorRole role, FunctionRef<Intrinsics()> read);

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
