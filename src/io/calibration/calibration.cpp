#include "io/calibration/calibration.h"

#include <utf8proc.h>

#include <algorithm>

#include "camera/intrinsics.h"
#include "camera/pose.h"
#include "core/file.h"
#include "io/calibration/formats.h"
#include "io/pixels.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

constexpr std::int64_t kMaxCalibrationBytes = 1 << 24;

std::string text_of_file(const std::filesystem::path& path) {
  const Bytes bytes = read_file(path, kMaxCalibrationBytes);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// One kind of space, dash and newline, and no byte order mark or control character.
std::string normalised(std::string_view text) {
  require(std::ssize(text) <= kMaxCalibrationBytes, "a calibration has at most {} bytes",
          kMaxCalibrationBytes);
  utf8proc_uint8_t* mapped = nullptr;
  const auto options = UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_IGNORE | UTF8PROC_LUMP |
                       UTF8PROC_NLF2LF | UTF8PROC_STRIPCC;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
                   static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, decltype(&std::free)> owner(mapped, std::free);
  require(size >= 0, "it is binary, or text in another encoding; save the calibration as UTF-8 text");
  return {mapped, mapped + size};
}

void read_any_format(const std::string& text, Calibration& out) {
  const std::string_view start =
      std::string_view(text).substr(std::min(text.find_first_not_of(" \n"), text.size()));
  const std::size_t first_item = start.find_first_not_of("[ \n");
  const bool is_json = start.starts_with('/') ? start.find('{') != std::string_view::npos
                                              : first_item < start.size() && start[first_item] == '{';
  const bool is_typed = !is_json && !start.starts_with('<') && !is_nested_yaml(text);
  Node root = is_typed                 ? parse_typed_text(text)
              : is_json                ? parse_json(start)
              : start.starts_with('<') ? parse_xml(start)
                                       : parse_yaml(text);
  if (read_azure_kinect(root, out) || read_colmap(root, out) || read_kitti(root, out) ||
      read_middlebury(root, out))
    return;
  if (is_typed) name_bare_numbers(root);
  read_named_fields(std::move(root), out);
  require(!out.sensors.empty() || out.lone_pose || !out.pose_fault.empty(),
          "it holds no camera: it has neither fx, fy, cx and cy nor a camera matrix");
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
  naming_origin([&] { read_any_format(normalised(text), *this); });
}

std::string Calibration::names() const {
  constexpr std::size_t kMostNames = 8;
  std::string list;
  for (std::size_t i = 0; i < std::min(sensors.size(), kMostNames); ++i)
    list += (i == 0 ? "" : ", ") + quotable(sensors[i].name);
  return sensors.size() > kMostNames ? list + " and more" : list;
}

const Sensor& Calibration::pick(SensorRole role, std::string_view name) const {
  require(std::ranges::any_of(sensors, is_camera), "it holds {}, and no camera",
          lone_pose ? "a pose" : "no usable pose (" + pose_fault + ")");
  const std::string word = plain_word(name);
  const SensorRole wanted = name.empty() ? role : role_of(name);
  const auto is_raw = [](const Sensor& s) { return is_camera(s) && !s.name.ends_with("rectified"); };
  auto found =
      std::ranges::find_if(sensors, [&](const Sensor& s) { return !word.empty() && answers_to(s, word); });
  if (found == sensors.end()) {
    if (wanted != SensorRole::other) found = std::ranges::find(sensors, wanted, &Sensor::role);
    require(found != sensors.end() || name.empty(), "it has no sensor '{}', only {}", quotable(name),
            names());
    const auto candidates = found != sensors.end() ? std::ranges::count(sensors, wanted, &Sensor::role)
                                                   : std::ranges::count_if(sensors, is_raw);
    require(wanted != SensorRole::depth || candidates <= 1,
            "it does not say which of {} is the depth camera; name it (--depth-camera)", names());
  }
  // A camera without a role is more likely to be the colour camera than one with another role.
  if (found == sensors.end())
    found = std::ranges::find_if(sensors,
                                 [&](const Sensor& s) { return is_raw(s) && s.role == SensorRole::other; });
  if (found == sensors.end()) found = std::ranges::find_if(sensors, is_camera);
  require(std::ranges::count(sensors, found->name, &Sensor::name) == 1, "{} is given twice; keep one of them",
          quotable(found->name));
  return *found;
}

Intrinsics Calibration::camera(SensorRole role, std::string_view name, int height, int width) const {
  return naming_origin([&] {
    const Sensor& sensor = pick(role, name);
    require(sensor.fault.empty(), "{}", sensor.fault);
    require(!sensor.modes.empty(), "{} is not a camera", quotable(sensor.name));
    // A scaled image shows the view of the modes that have its aspect ratio.
    const Intrinsics& chosen = *std::ranges::min_element(sensor.modes, {}, [&](const Intrinsics& mode) {
      return mode.height == height && mode.width == width                ? 0
             : same_aspect_ratio(mode.height, mode.width, height, width) ? 1
                                                                         : 2;
    });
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

std::optional<Pose> Calibration::tracked_pose() const {
  return lone_pose && camera::is_lost(*lone_pose) ? std::nullopt : std::optional(pose());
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
