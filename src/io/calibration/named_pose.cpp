// Finds the one pose in a tree of named fields, and the sensors that it joins.
#include <algorithm>
#include <cmath>
#include <set>

#include "camera/pose.h"
#include "io/calibration/formats.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

/// The components `axes`, such as "xyz", from the fields x, y, z, with one of these prefixes.
template <std::size_t N>
std::array<double, N> components(const Node& map, const std::string& prefix, std::string_view axes) {
  std::array<double, N> values{};
  for (std::size_t i = 0; i < N; ++i)
    values[i] = map.required((map.find(prefix + axes[0]) != nullptr ? prefix : "") + axes[i]).number();
  return values;
}

/// A matrix or, as in TUM's and ROS's trajectories, [time] tx ty tz qx qy qz qw.
Pose pose_of_numbers(const Node& field) {
  const std::vector<double> n = field.numbers();
  if (n.size() == 12 || n.size() == 16) {
    const bool starts_with_rotation = std::abs(std::hypot(n[0], n[1], n[2]) - 1) +
                                          std::abs(std::hypot(n[3], n[4], n[5]) - 1) +
                                          std::abs(std::hypot(n[6], n[7], n[8]) - 1) <
                                      0.01;
    require(
        n.size() == 16 || !starts_with_rotation || camera::keeps_lengths(pose_of_matrix(n)),
        "its first nine numbers are a rotation, so the twelve are not the rows of [R t]; name them R and T");
    return pose_of_matrix(n);
  }
  require(n.size() == 7 || n.size() == 8, "{} must be a 4x4 or 3x4 matrix, or tx ty tz qx qy qz qw",
          quotable(field.name));
  const double* last = &n.back();
  // Read with w first, such a quaternion would turn the sensor on its head.
  require(
      n.size() == 8 || std::abs(*last) > 0.9,
      "seven numbers may be tx ty tz qx qy qz qw, or have qw first; put a line with their names above them");
  return camera::pose_of_quaternion({*last, last[-3], last[-2], last[-1]}, {last[-6], last[-5], last[-4]});
}

Pose pose_of_fields(const Node& rotation, const Node& translation, bool is_realsenses) {
  const std::vector<double> listed = translation.is_map() ? std::vector<double>(3) : translation.numbers(3);
  const auto t = translation.is_map() ? components<3>(translation, "t", "xyz")
                                      : std::array{listed[0], listed[1], listed[2]};
  if (rotation.is_map()) return camera::pose_of_quaternion(components<4>(rotation, "q", "wxyz"), t);
  if (const std::vector<double> q = rotation.numbers(); q.size() == 4) {
    if (rotation.key.ends_with("xyzw")) return camera::pose_of_quaternion({q[3], q[0], q[1], q[2]}, t);
    require(rotation.key.ends_with("wxyz") || rotation.key == "qvec",
            "{} may be x, y, z, w or w, x, y, z; name its parts, or call it {}_xyzw or {}_wxyz",
            quotable(rotation.name), quotable(rotation.name), quotable(rotation.name));
    return camera::pose_of_quaternion({q[0], q[1], q[2], q[3]}, t);
  }
  Pose pose = pose_of_parts(rotation.numbers(9), t);
  // In a flat list, FAST-LIVO's Rcl goes by rows and librealsense's rotation by columns.
  if (rotation.children.size() != 9 || rotation.key == "rcl") return pose;
  require(is_realsenses, "its {} is nine numbers that may be rows or columns; write it as three rows",
          quotable(rotation.name));
  for (const auto& [i, j] : {std::pair(0, 1), {0, 2}, {1, 2}}) std::swap(pose[i][j], pose[j][i]);
  return pose;
}

bool mentions(const Node& node, std::string_view key) {
  return node.key == key ||
         std::ranges::any_of(node.children, [&](const Node& child) { return mentions(child, key); });
}

void collect_poses(const Node& map, bool is_realsenses, std::vector<Pose>& poses) {
  const auto add = [&](const Node& named, const Pose& pose) {
    const bool is_reversed =
        has_any(plain_word(named.name), "todepth 2depth depthfrom tolidar 2lidar tovelo tc1c2");
    poses.push_back(is_reversed ? camera::inverse(pose) : pose);
  };
  const auto rotations = std::ranges::count_if(map.children, is_rotation_name, &Node::key);
  const Node* translation =
      rotations > 0 ? map.find({"translation", "t", "pcl", "position", "tvec"}) : nullptr;
  if (translation != nullptr) {
    for (const Node& field : map.children) {
      if (is_rotation_name(field.key))
        add(map, pose_of_fields(map.required(field.name), *translation, is_realsenses));
    }
    return;
  }
  if (map.find("qw") != nullptr)
    add(map, camera::pose_of_quaternion(components<4>(map, "q", "wxyz"), components<3>(map, "t", "xyz")));
  for (const Node& child : map.children) {
    if ((child.key == "pose" || child.key == "tc1c2") && !child.is_map()) add(child, pose_of_numbers(child));
    if (child.key.find("imu") == std::string::npos) collect_poses(child, is_realsenses, poses);
  }
}

void place_sensors(const Pose& pose, Calibration& out) {
  auto& sensors = out.sensors;
  auto from = std::ranges::find(sensors, SensorRole::depth, &Sensor::role);
  auto to = std::ranges::find(sensors, SensorRole::color, &Sensor::role);
  if (from == sensors.end() || to == sensors.end()) {
    from =
        std::ranges::find(sensors, "camera1", [](const Sensor& sensor) { return plain_word(sensor.name); });
    to = std::ranges::find(sensors, "camera2", [](const Sensor& sensor) { return plain_word(sensor.name); });
  }
  if (sensors.empty()) out.lone_pose = pose;
  if (from == sensors.end() || to == sensors.end()) return;
  from->from_rig = kIdentityPose;
  to->from_rig = pose;
}

}  // namespace

bool is_rotation_name(const std::string& key) {
  static const std::set<std::string> kNames = {"r",          "rcl",         "rotation", "rotationmatrix",
                                               "quaternion", "orientation", "qvec"};
  return kNames.contains(key) || key.ends_with("xyzw") || key.ends_with("wxyz");
}

bool is_pose_part(const std::string& key) {
  return key.size() == 2 && (key[0] == 'q' || key[0] == 't') && key[1] >= 'w' && key[1] <= 'z';
}

void read_named_pose(const Node& root, Calibration& out) {
  try {
    std::vector<Pose> poses;
    collect_poses(root, mentions(root, "ppx"), poses);
    require(poses.size() <= 1, "it holds several rotations, and does not say between what");
    if (!poses.empty()) place_sensors(poses[0], out);
  } catch (const InvalidInput& error) {
    out.pose_fault = error.what();
  }
}

}  // namespace mendfield::io
