// Finds the cameras in a tree of named fields.
#include <algorithm>

#include "camera/pose.h"
#include "io/calibration/camera_fields.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

/// OpenCV's stereo calibration numbers its fields: M1, D1, P1, M2 and so on. Each camera gets a map.
void split_stereo_pair(Node& map) {
  for (Node& child : map.children) split_stereo_pair(child);
  for (const std::string number : {"1", "2"}) {
    const auto stem_of = [&](const Node& field) {
      const bool is_numbered = field.key.ends_with(number) && field.numbers().size() != 1;
      return is_numbered ? field.key.substr(0, field.key.size() - 1) : "";
    };
    const auto is_matrix = [&](const Node& field) {
      return stem_of(field) == "m" || stem_of(field) == "cameramatrix" ||
             (stem_of(field) == "k" && field.numbers().size() > 1);
    };
    if (std::ranges::none_of(map.children, is_matrix)) return;
    Node camera{"camera" + number, "camera" + number};
    std::vector<Node> others;
    for (Node& field : map.children) {
      const std::string stem = is_matrix(field) ? "cameramatrix" : field.is_map() ? "" : stem_of(field);
      if (!stem.empty()) field.key = stem;
      (stem.empty() ? others : camera.children).push_back(std::move(field));
    }
    others.push_back(std::move(camera));
    map.children = std::move(others);
  }
}

/// Kalibr places each camera after the one before it, or after an IMU.
void place_in_chain(const Node& map, Sensor& sensor, Calibration& out) {
  if (const Node* from_imu = map.find("tcamimu")) {
    sensor.from_rig = pose_of_matrix(from_imu->numbers(16));
    if (out.sensors.empty()) out.sensors.push_back({"imu", SensorRole::other, {}, kIdentityPose});
  } else if (const Node* from_last = map.find("tcncnm1"); from_last != nullptr && !out.sensors.empty()) {
    std::optional<Pose>& last = out.sensors.back().from_rig;
    last = last.value_or(kIdentityPose);
    sensor.from_rig = camera::compose(pose_of_matrix(from_last->numbers(16)), *last);
  }
  if (const Node* topic = map.find("rostopic")) sensor.role = role_of(topic->text);
}

void find_cameras(const Node& map, const CameraFields& around, const std::string& name, Calibration& out) {
  const CameraFields fields = around.with(map);
  // A map with a part of a camera's numbers shares them with the cameras inside it.
  const bool is_camera = std::ranges::any_of(map.children, names_pinhole) &&
                         (fields.is_whole() || std::ranges::none_of(map.children, holds_camera));
  if (is_camera) {
    Sensor sensor = sensor_of(name.empty() ? "camera" : name, role_of(name), [&] { return fields.raw(); });
    place_in_chain(map, sensor, out);
    out.sensors.push_back(std::move(sensor));
  }
  if (is_camera && fields.has_projection())
    out.sensors.push_back(sensor_of(name.empty() ? "rectified" : name + " rectified", SensorRole::other,
                                    [&] { return fields.rectified(); }));
  for (std::size_t i = 0; i < map.children.size(); ++i) {
    const Node& child = map.children[i];
    if (!holds_camera(child)) continue;
    const bool is_part = !name.empty() && (child.key.starts_with("intrinsic") || child.key == "cameramatrix");
    // A camera lends its fields to its frames, but not to another camera.
    find_cameras(child, !is_camera || child.holds_maps() || is_part ? fields : around,
                 child.name.empty() ? std::to_string(i)
                 : is_part          ? name
                                    : child.name,
                 out);
  }
}

}  // namespace

bool names_camera_or_pose(const Node& field) {
  return names_pinhole(field) || is_rotation_name(field.key) || field.key == "qw";
}

void read_named_fields(Node root, Calibration& out) {
  split_stereo_pair(root);
  find_cameras(root, {}, "", out);
  // An empty entry for the colour camera must not leave its place to the depth camera.
  for (const Node& entry : root.children) {
    if (role_of(entry.name) == SensorRole::color && !has_any(entry.key, "depth") && entry.text.empty() &&
        out.sensors.size() == 1 && out.sensors[0].role == SensorRole::depth)
      out.sensors.push_back(
          {entry.name, SensorRole::color, {}, {}, quotable(entry.name) + " has no fx, fy, cx or cy"});
  }
  read_named_pose(root, out);
}

}  // namespace mendfield::io
