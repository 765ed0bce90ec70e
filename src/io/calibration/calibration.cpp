#include "io/calibration/calibration.h"

#include <algorithm>

#include "camera/intrinsics.h"
#include "camera/pose.h"
#include "core/file.h"
#include "io/calibration/formats.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

constexpr std::int64_t kMaxCalibrationBytes = 1 << 24;

std::string text_of_file(const std::filesystem::path& path) {
  const Bytes bytes = read_file(path, kMaxCalibrationBytes);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void read_tree(const Node& root, std::string_view format, Calibration& out) {
  require(read_azure_kinect(root, out) || read_named_fields(root, out),
          "the {} holds no camera: it has neither fx, fy, cx and cy nor a camera matrix", format);
}

/// YAML need not announce itself, and "fx: 525" under a title is none.
void read_yaml_or_typed_numbers(std::string_view text, Calibration& out) {
  Node root;
  try {
    root = parse_yaml(text);
  } catch (const InvalidInput&) {
    const bool is_nested = text.find(":\n ") != std::string_view::npos;
    if (is_nested && std::ranges::count(text, ':') > 1) throw;
  }
  if (!read_named_fields(root, out)) read_typed_numbers(text, out);
}

void read_any_format(std::string text, Calibration& out) {
  require(std::ssize(text) <= kMaxCalibrationBytes, "a calibration has at most {} bytes",
          kMaxCalibrationBytes);
  if (text.ends_with('\0')) text.pop_back();  // The Azure Kinect SDK ends its JSON so.
  require(text.find('\0') == std::string::npos, "it is binary or UTF-16; save the calibration as UTF-8 text");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\n') != std::string::npos) std::erase(text, '\r');
  std::ranges::replace(text, '\r', '\n');
  const std::string_view start =
      std::string_view(text).substr(std::min(text.find_first_not_of(" \t\n"), text.size()));
  if (start.starts_with('{') || start.starts_with("//")) return read_tree(parse_json(start), "JSON", out);
  if (start.starts_with('<')) return read_tree(parse_xml(start), "XML", out);
  if (start.starts_with("%YAML")) return read_tree(parse_yaml(start), "YAML", out);
  if (!read_colmap(text, out) && !read_kitti(text, out) && !read_middlebury(text, out))
    read_yaml_or_typed_numbers(text, out);
}

bool is_camera(const Sensor& sensor) { return !sensor.modes.empty() || !sensor.fault.empty(); }

/// By its name, or by the number that ends its name.
bool answers_to(const Sensor& sensor, const std::string& word) {
  const std::string name = plain_word(sensor.name);
  return word == name || word == name.substr(name.find_last_not_of("0123456789") + 1);
}

}  // namespace

template <class Work>
auto Calibration::naming_origin(const Work& work) const {
  return origin_.empty() ? work() : naming_file(origin_, work);
}

Calibration::Calibration(const std::filesystem::path& path)
    : Calibration(text_of_file(path), path.string()) {}

Calibration::Calibration(std::string_view text, std::string origin) : origin_(std::move(origin)) {
  naming_origin([&] { read_any_format(std::string(text), *this); });
}

std::string Calibration::names() const {
  constexpr std::size_t kMostNames = 8;
  std::string list;
  for (std::size_t i = 0; i < std::min(sensors.size(), kMostNames); ++i)
    list += (i == 0 ? "" : ", ") + quotable(sensors[i].name);
  return sensors.size() > kMostNames ? list + " and more" : list;
}

const Sensor& Calibration::pick(SensorRole role, std::string_view name) const {
  require(std::ranges::any_of(sensors, is_camera), "it holds a pose, and no camera");
  const std::string word = plain_word(name);
  auto found =
      std::ranges::find_if(sensors, [&](const Sensor& s) { return !word.empty() && answers_to(s, word); });
  const SensorRole wanted = name.empty() ? role : role_of(name);
  if (found == sensors.end() && wanted != SensorRole::other)
    found = std::ranges::find(sensors, wanted, &Sensor::role);
  if (found != sensors.end()) return *found;
  require(name.empty(), "it has no sensor '{}', only {}", quotable(name), names());
  const auto is_raw = [](const Sensor& s) { return is_camera(s) && !s.name.ends_with("rectified"); };
  require(role != SensorRole::depth || std::ranges::count_if(sensors, is_raw) <= 1,
          "it does not say which of {} is the depth camera; name it (--depth-camera)", names());
  // Any other camera is more likely to be the colour camera than the depth camera is.
  found = std::ranges::find_if(sensors,
                               [&](const Sensor& s) { return is_raw(s) && s.role != SensorRole::depth; });
  return found != sensors.end() ? *found : *std::ranges::find_if(sensors, is_camera);
}

Intrinsics Calibration::camera(SensorRole role, std::string_view name, int height, int width) const {
  return naming_origin([&] {
    const Sensor& sensor = pick(role, name);
    require(sensor.fault.empty(), "{}", sensor.fault);
    require(!sensor.modes.empty(), "{} is not a camera", quotable(sensor.name));
    const auto mode = std::ranges::find_if(
        sensor.modes, [&](const Intrinsics& each) { return each.height == height && each.width == width; });
    const Intrinsics& chosen = mode != sensor.modes.end() ? *mode : sensor.modes[0];
    camera::require_intrinsics(chosen);
    return chosen;
  });
}

Pose Calibration::pose(std::string_view source, std::string_view target) const {
  return naming_origin([&] {
    require(pose_fault.empty(), "{}", pose_fault);
    Pose result = lone_pose.value_or(kIdentityPose);
    if (!lone_pose) {
      require(std::ranges::any_of(sensors, [](const Sensor& s) { return s.from_rig.has_value(); }),
              "it holds no pose between sensors (--pose takes a 4x4 matrix)");
      const Sensor& from = pick(SensorRole::depth, source);
      const Sensor& to = pick(SensorRole::color, target);
      require(&from != &to || !source.empty(), "it has no depth sensor; name one of {}", names());
      if (!from.from_rig || !to.from_rig)
        refuse("it holds no pose between {} and {}", quotable(from.name), quotable(to.name));
      camera::require_rigid(*from.from_rig);
      result = camera::compose(*to.from_rig, camera::inverse(*from.from_rig));
    }
    camera::require_rigid(result);
    return result;
  });
}

}  // namespace mendfield::io

namespace mendfield {

Intrinsics read_intrinsics(const std::filesystem::path& path, std::string_view camera, int height,
                           int width) {
  return io::Calibration(path).camera(io::SensorRole::color, camera, height, width);
}

Pose read_pose(const std::filesystem::path& path, std::string_view source, std::string_view target) {
  return io::Calibration(path).pose(source, target);
}

Intrinsics parse_intrinsics(std::string_view text) {
  return io::Calibration(text, "").camera(io::SensorRole::color);
}

}  // namespace mendfield
