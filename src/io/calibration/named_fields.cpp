// Finds cameras in a tree by the names of their fields. The tools differ in spelling more than in meaning.
#include <algorithm>
#include <map>
#include <set>

#include "camera/intrinsics.h"
#include "camera/pose.h"
#include "core/check.h"
#include "io/calibration/formats.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

using Keys = std::initializer_list<std::string_view>;

/// A map that may describe a camera, and the map whose size and lens hold for it unless it states its own.
struct Fields {
  [[nodiscard]] const Node* find(Keys keys) const {
    const Node* found = own.find(keys);
    return found != nullptr || shared == nullptr ? found : shared->find(keys);
  }

  const Node& own;
  const Node* shared = nullptr;
};

std::optional<Intrinsics> pinhole_in(const Node& map) {
  std::vector<double> values;
  for (const Node* field :
       {map.find({"fx", "flx"}), map.find({"fy", "fly"}), map.find({"cx", "ppx"}), map.find({"cy", "ppy"})}) {
    if (field == nullptr || field->numbers().size() != 1) break;
    require(std::ranges::count(map.children, field->key, &Node::key) == 1,
            "{} is given twice; keep one camera only", field->key);
    values.push_back(field->number());
  }
  const Node* list = map.find("intrinsics");
  if (values.size() != 4 && list != nullptr) values = list->numbers();  // Kalibr's fu, fv, pu, pv.
  if (values.size() == 4) return Intrinsics{values[0], values[1], values[2], values[3]};

  for (const std::string_view key :
       {"cameramatrix", "intrinsicmatrix", "k", "camk", "mtx", "intrinsics", "intrinsic"}) {
    const Node* matrix = map.find(key);
    if (const auto camera = matrix != nullptr ? camera_of_matrix(matrix->numbers()) : std::nullopt)
      return camera;
  }
  const Node* model = map.find("cameramodel");
  if (list != nullptr && model != nullptr && !values.empty())
    refuse("the camera model '{}' is not supported", quotable(model->text));
  const Node* matrix = map.find({"cameramatrix", "intrinsicmatrix"});
  if (matrix != nullptr && matrix->find("fx") == nullptr)
    refuse("{} is not a matrix [fx 0 cx; 0 fy cy; 0 0 1]", quotable(matrix->name));
  return std::nullopt;
}

void read_size(const Fields& fields, Intrinsics& camera) {
  const Node* width = fields.find({"width", "imagewidth", "w"});
  const Node* height = fields.find({"height", "imageheight", "h"});
  if (width != nullptr || height != nullptr)
    return set_size(camera, width != nullptr ? width->number() : 0, height != nullptr ? height->number() : 0);
  const Node* size = fields.find({"resolution", "imagesize", "cameraresolution"});
  std::vector<double> sides = size != nullptr ? size->numbers() : std::vector<double>{};
  if (sides.size() != 2) return;
  // Tools write the sides in either order. The principal point tells which.
  if (camera::off_centre(camera, sides[0], sides[1]) < camera::off_centre(camera, sides[1], sides[0]))
    std::swap(sides[0], sides[1]);
  set_size(camera, sides[0], sides[1]);
}

DistortionModel model_in(const Fields& fields, bool has_coefficients) {
  using enum DistortionModel;
  // The digits are the values of librealsense's enum.
  static const std::map<DistortionModel, std::set<std::string>> kNames = {
      {brown_conrady,
       {"", "none", "pinhole", "simplepinhole", "rectified", "plumbbob", "rationalpolynomial", "radtan",
        "radialtangential", "opencv", "fullopencv", "simpleradial", "radial", "brownconrady", "0", "4"}},
      {modified_brown_conrady, {"modifiedbrownconrady", "inversebrownconrady", "1", "2"}},
      {fisheye,
       {"fisheye", "equidistant", "equi", "opencvfisheye", "kannalabrandt", "kannalabrandt4",
        "kannalabrandt8", "5"}}};
  static const std::set<std::string> kOtherProjections = {"omni", "ds",     "eucm", "mei",
                                                          "fov",  "ftheta", "3",    "equirectangular"};
  DistortionModel found = brown_conrady;
  for (const std::string_view key : {"cameramodel", "distortionmodel", "model", "type"}) {
    const Node* field = fields.find({key});
    if (field == nullptr) continue;
    std::string name = plain_word(field->text);
    if (name.starts_with("distortion")) name.erase(0, 10);  // As pyrealsense2 prints it.
    const auto known =
        std::ranges::find_if(kNames, [&](const auto& row) { return row.second.contains(name); });
    // The other keys may also hold the name of a device.
    require(known != kNames.end() ||
                !(key == "distortionmodel" || has_coefficients || kOtherProjections.contains(name)),
            "the {} model '{}' is not supported", key == "cameramodel" ? "camera" : "distortion",
            quotable(field->text));
    if (known != kNames.end() && known->first != brown_conrady) found = known->first;
  }
  const Node* flag = fields.find({"isfisheye", "fisheyemodel"});
  return flag != nullptr && (lowercase(flag->text) == "true" || flag->text == "1") ? fisheye : found;
}

std::vector<double> named_coefficients(const Fields& fields, Keys names) {
  std::vector<double> coefficients;
  for (const std::string_view name : names) {
    const Node* field = fields.find({name});
    coefficients.push_back(field != nullptr ? field->number() : 0);
  }
  return coefficients;
}

void read_lens(const Fields& fields, Intrinsics& camera) {
  const Node* list = fields.find(
      {"distortioncoefficients", "distortioncoeffs", "distcoeffs", "coeffs", "distortion", "dist", "d"});
  const bool is_list = list != nullptr && list->find("k1") == nullptr;
  const Fields named = list == nullptr || is_list ? fields : Fields{*list, &fields.own};
  std::vector<double> coefficients =
      is_list ? list->numbers() : named_coefficients(named, {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"});
  if (is_list && coefficients.size() < 4) {
    model_in(named, true);  // A model's name says more than a count.
    const Node& items = list->find("data") != nullptr ? *list->find("data") : *list;
    require(items.text.empty() && items.children.empty(), "{} must be 4, 5 or 8 numbers",
            quotable(list->name));
  }
  camera.distortion_model =
      model_in(named, std::ranges::any_of(coefficients, [](double k) { return k != 0; }));
  if (!is_list && camera.distortion_model == DistortionModel::fisheye) {
    require(coefficients[2] == 0 && coefficients[3] == 0,
            "a fisheye lens with tangential terms (p1, p2) is not supported");
    coefficients = named_coefficients(named, {"k1", "k2", "k3", "k4"});
  } else if (!is_list && fields.own.find("flx") != nullptr) {
    require(coefficients[5] == 0, "nerfstudio's k4, a radial term of the eighth power, is not supported");
  }
  set_distortion(camera, coefficients);
}

/// What ROS's binning and region of interest leave of a camera.
Intrinsics published_part(const Node& map, Intrinsics camera) {
  const auto value = [](const Node* parent, std::string_view key) {
    const Node* field = parent != nullptr ? parent->find(key) : nullptr;
    return field != nullptr ? field->number() : 0;
  };
  const Node* region = map.find("roi");
  if (value(region, "width") > 0) {
    camera.cx -= value(region, "xoffset");
    camera.cy -= value(region, "yoffset");
    set_size(camera, value(region, "width"), value(region, "height"));
  }
  const double across = std::max(1.0, value(&map, "binningx"));
  const double down = std::max(1.0, value(&map, "binningy"));
  if (across * down == 1) return camera;
  return camera.resized(static_cast<int>(camera.height / down), static_cast<int>(camera.width / across));
}

class FieldReader {
 public:
  explicit FieldReader(Calibration& out) : out_(out) {}

  void visit(const Fields& fields, const std::string& name) {
    const Node& map = fields.own;
    const bool is_camera = add_camera(fields, name);
    if (!is_camera) add_stereo_pair(map);
    note_motion(map);
    const bool is_list = !map.children.empty() && map.children[0].name.empty();
    // ORB-SLAM3 keeps what Camera1 and Camera2 share under Camera.
    const Node* common = map.find("camera1") != nullptr ? map.find("camera") : nullptr;
    const Node* shared = is_list ? fields.shared : is_camera ? nullptr : common != nullptr ? common : &map;
    // What the items of a list share is looked up for each of them, so it must be small.
    if (shared != nullptr && shared->children.size() > 256) shared = nullptr;
    for (std::size_t i = 0; i < map.children.size(); ++i) {
      const Node& child = map.children[i];
      if (child.children.empty()) continue;
      const bool is_part = child.key.starts_with("intrinsic") || child.key == "cameramatrix";
      visit({child, shared}, is_list ? std::to_string(i) : is_part && !name.empty() ? name : child.name);
    }
  }

  /// The rotation and translation that the file has, if it has just one pair.
  void add_motion() {
    if (motions_.size() > 1) out_.pose_fault = "it holds several rotations, and does not say between what";
    if (motions_.size() != 1) return;
    const auto [rotation, translation] = motions_[0];
    Pose pose = pose_of_parts(rotation->numbers(), translation->numbers());
    if (rotation->children.size() == 9 && !is_realsense_) {
      out_.pose_fault = "its rotation is nine numbers that may be rows or columns; write it as three rows";
      return;
    }
    if (rotation->children.size() == 9) {  // librealsense lists a rotation by columns.
      for (const auto& [i, j] : {std::pair(0, 1), {0, 2}, {1, 2}}) std::swap(pose[i][j], pose[j][i]);
    }
    const auto has_role = [&](SensorRole role) {
      return std::ranges::find(out_.sensors, role, &Sensor::role);
    };
    const auto depth = has_role(SensorRole::depth);
    const auto color = has_role(SensorRole::color);
    if (depth != out_.sensors.end() && color != out_.sensors.end()) {
      depth->from_rig = kIdentityPose;
      color->from_rig = is_reversed_ ? camera::inverse(pose) : pose;
    } else if (has_stereo_pair_) {
      out_.sensors[out_.sensors.size() - 2].from_rig = kIdentityPose;
      out_.sensors.back().from_rig = pose;
    } else if (out_.sensors.empty()) {
      out_.lone_pose = is_reversed_ ? camera::inverse(pose) : pose;
    }
  }

 private:
  bool add_camera(const Fields& fields, const std::string& name) {
    const Node& map = fields.own;
    Sensor sensor{name.empty() ? "camera" : name, role_of(name)};
    std::optional<Sensor> rectified;
    try {
      std::optional<Intrinsics> camera = pinhole_in(map);
      if (!camera) return false;
      read_size(fields, *camera);
      rectified = rectified_camera(map, name, *camera);
      read_lens(fields, *camera);
      if (map.find("flx") != nullptr) camera->first_pixel = 0.5;
      if (const Node* product = map.find("bf")) camera->baseline = product->number() / camera->fx;
      sensor.modes = {published_part(map, *camera)};
    } catch (const InvalidInput& error) {
      sensor.fault = error.what();
    }
    is_realsense_ = is_realsense_ || map.find("ppx") != nullptr;
    place_in_chain(map, sensor);
    out_.sensors.push_back(std::move(sensor));
    if (rectified) out_.sensors.push_back(std::move(*rectified));
    return true;
  }

  /// ROS's projection matrix is the camera of the rectified image.
  static std::optional<Sensor> rectified_camera(const Node& map, const std::string& name,
                                                const Intrinsics& raw) {
    const Node* projection = map.find({"projectionmatrix", "p"});
    const std::vector<double> numbers = projection != nullptr ? projection->numbers() : std::vector<double>{};
    std::optional<Intrinsics> camera = numbers.size() == 12 ? camera_of_matrix(numbers) : std::nullopt;
    if (!camera) return std::nullopt;
    set_size(*camera, raw.width, raw.height);
    camera->baseline = std::abs(numbers[3] / camera->fx);
    return Sensor{
        name.empty() ? "rectified" : name + " rectified", SensorRole::other, {published_part(map, *camera)}};
  }

  /// Kalibr places each camera after the one before it, or after an IMU.
  void place_in_chain(const Node& map, Sensor& sensor) {
    if (const Node* from_imu = map.find("tcamimu")) {
      sensor.from_rig = pose_of_matrix(from_imu->numbers(16));
      if (out_.sensors.empty()) out_.sensors.push_back({"imu", SensorRole::other, {}, kIdentityPose});
    } else if (const Node* from_last = map.find("tcncnm1"); from_last != nullptr && !out_.sensors.empty()) {
      std::optional<Pose>& last = out_.sensors.back().from_rig;
      last = last.value_or(kIdentityPose);
      sensor.from_rig = camera::compose(pose_of_matrix(from_last->numbers(16)), *last);
    }
    if (const Node* topic = map.find("rostopic")) sensor.role = role_of(topic->text);
  }

  /// OpenCV's stereo calibration numbers its fields: M1, D1, M2, D2.
  void add_stereo_pair(const Node& map) {
    for (const std::string number : {"1", "2"}) {
      const Node* matrix = map.find({"m" + number, "k" + number, "cameramatrix" + number});
      if (matrix == nullptr || matrix->numbers().size() != 9) return;
      Node renamed;
      renamed.add("K").children = {Node{.text = matrix->text, .children = matrix->children}};
      const Node* lens = map.find({"d" + number, "distcoeffs" + number});
      renamed.add("D", lens != nullptr ? lens->text : "").children =
          lens != nullptr ? lens->children : std::vector<Node>{};
      has_stereo_pair_ =
          add_camera({renamed, &map}, "camera" + number) && number == "2" && out_.sensors.size() > 1;
    }
  }

  void note_motion(const Node& map) {
    const Node* rotation = map.find({"rotation", "r"});
    const Node* translation = map.find({"translation", "t"});
    if (rotation == nullptr || translation == nullptr || rotation->numbers().size() != 9 ||
        translation->numbers().size() != 3)
      return;
    motions_.emplace_back(rotation, translation);
    is_reversed_ =
        map.key.find("todepth") != std::string::npos || map.key.find("2depth") != std::string::npos;
  }

  Calibration& out_;
  std::vector<std::pair<const Node*, const Node*>> motions_;
  bool is_realsense_ = false;
  bool is_reversed_ = false;  ///< The motion's name says that it leads to the depth camera.
  bool has_stereo_pair_ = false;
};

}  // namespace

bool read_named_fields(const Node& root, Calibration& out) {
  FieldReader reader(out);
  reader.visit({root}, "");
  reader.add_motion();
  return !out.sensors.empty() || out.lone_pose || !out.pose_fault.empty();
}

}  // namespace mendfield::io
