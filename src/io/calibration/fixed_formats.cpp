// The formats that have one fixed layout.
#include <algorithm>
#include <map>

#include "camera/pose.h"
#include "io/calibration/formats.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

/// A mode bins the whole sensor to `binned_width` columns, and crops that.
struct AzureMode {
  int width, height, binned_width, left, top;
};
constexpr std::array<AzureMode, 4> kAzureDepthModes = {
    {{1024, 1024, 1024, 0, 0}, {512, 512, 512, 0, 0}, {640, 576, 1024, 192, 180}, {320, 288, 512, 96, 90}}};

std::vector<AzureMode> azure_color_modes(int sensor_width, int sensor_height) {
  std::vector<AzureMode> modes = {{sensor_width, sensor_height, sensor_width, 0, 0}};
  for (const auto& [width, height] :
       {std::pair(1280, 720), {1920, 1080}, {2560, 1440}, {3840, 2160}, {2048, 1536}, {4096, 3072}}) {
    const double binned_height = 1.0 * width * sensor_height / sensor_width;
    require(binned_height < 1e5, "the colour sensor's size is not an Azure Kinect's");
    modes.push_back({width, height, width, 0, static_cast<int>((binned_height - height) / 2)});
  }
  return modes;
}

Sensor azure_sensor(const Node& node) {
  const std::string& location = node.required("Location").text;
  const bool is_depth = location.ends_with("D0");
  require(is_depth || location.ends_with("PV0"), "a camera's Location is neither D0 nor PV0");
  Sensor sensor{is_depth ? "D0" : "PV0", is_depth ? SensorRole::depth : SensorRole::color};
  const Node& placement = node.required("Rt");
  sensor.from_rig =
      pose_of_parts(placement.required("Rotation").numbers(9), placement.required("Translation").numbers(3));
  const Node& lens = node.required("Intrinsics");
  const std::string& model = lens.required("ModelType").text;
  if (!model.ends_with("BrownConrady")) {
    sensor.fault = fmt::format("the lens model '{}' is not supported",
                               quotable(model.substr(std::min(model.find("Model") + 5, model.size()))));
    return sensor;
  }
  // cx, cy, fx, fy as shares of the sensor's sides; k1 to k6; the centre of distortion; p2, p1.
  const std::vector<double> p = lens.required("ModelParameters").numbers(14);
  require(p[10] == 0 && p[11] == 0, "ModelParameters has a centre of distortion, which is not supported");
  Intrinsics whole{.distortion = {p[4], p[5], p[13], p[12], p[6], p[7], p[8], p[9]}};
  set_size(whole, node.required("SensorWidth").number(), node.required("SensorHeight").number());
  require(whole.width > 0, "SensorWidth is 0");
  for (const AzureMode& mode : is_depth ? std::vector(kAzureDepthModes.begin(), kAzureDepthModes.end())
                                        : azure_color_modes(whole.width, whole.height)) {
    const double width = mode.binned_width;
    const double height = width * whole.height / whole.width;
    sensor.modes.push_back({p[2] * width, p[3] * height, p[0] * width - mode.left - 0.5,
                            p[1] * height - mode.top - 0.5, mode.width, mode.height, whole.distortion});
  }
  return sensor;
}

struct ColmapModel {
  std::size_t focal_lengths, coefficients;
  DistortionModel distortion = DistortionModel::brown_conrady;
};

/// `values` are the width, the height and the model's parameters.
Intrinsics colmap_camera(std::string_view name, const std::vector<double>& values) {
  static const std::map<std::string_view, ColmapModel> kModels = {
      {"SIMPLE_PINHOLE", {1, 0}},
      {"PINHOLE", {2, 0}},
      {"SIMPLE_RADIAL", {1, 1}},
      {"RADIAL", {1, 2}},
      {"OPENCV", {2, 4}},
      {"FULL_OPENCV", {2, 8}},
      {"SIMPLE_RADIAL_FISHEYE", {1, 1, DistortionModel::fisheye}},
      {"RADIAL_FISHEYE", {1, 2, DistortionModel::fisheye}},
      {"OPENCV_FISHEYE", {2, 4, DistortionModel::fisheye}}};
  require(kModels.contains(name), "COLMAP's camera model '{}' is not supported", quotable(name));
  const auto [focal_lengths, coefficients, distortion] = kModels.at(name);
  require(values.size() == 4 + focal_lengths + coefficients, "a {} camera has {} parameters", name,
          2 + focal_lengths + coefficients);
  const std::size_t centre = 2 + focal_lengths;
  Intrinsics camera{values[2], values[centre - 1], values[centre], values[centre + 1]};
  camera.distortion_model = distortion;
  camera.first_pixel = 0.5;
  set_size(camera, values[0], values[1]);
  set_distortion(camera, std::span(values).last(coefficients));
  return camera;
}

/// From the LiDAR to the rectified camera 0, in the spelling of the object, tracking, odometry or raw set.
std::optional<Pose> kitti_lidar_pose(const Node& root) {
  const Node* matrix = root.find({"trvelotocam", "trvelocam", "tr"});
  if (matrix == nullptr && (root.find("r") == nullptr || root.find("t") == nullptr)) return std::nullopt;
  const Pose to_camera = matrix != nullptr
                             ? pose_of_matrix(matrix->numbers(12))
                             : pose_of_parts(root.find("r")->numbers(9), root.find("t")->numbers(3));
  const Node* rectify = root.find({"r0rect", "rrect", "rrect00"});
  require(rectify != nullptr || root.find("tr") != nullptr, "R0_rect is missing");
  if (rectify == nullptr) return to_camera;
  return camera::compose(pose_of_parts(rectify->numbers(9), std::array<double, 3>{}), to_camera);
}

}  // namespace

bool read_azure_kinect(const Node& root, Calibration& out) {
  const Node* information = root.find("calibrationinformation");
  if (information == nullptr) return false;
  for (const Node& node : information->required("Cameras").children)
    out.sensors.push_back(azure_sensor(node));
  return true;
}

bool read_colmap(const Node& root, Calibration& out) {
  std::vector<Sensor> sensors;
  for (const Node& line : root.children) {
    const std::string model = line.text.substr(0, line.text.find(' '));
    if (!parse_number<int>(line.name) || model.empty() || std::isupper(model[0] & 0x7F) == 0) continue;
    sensors.push_back(sensor_of(line.name, SensorRole::other, [&] {
      return colmap_camera(model, Node{.text = line.text.substr(model.size())}.numbers());
    }));
  }
  require(sensors.empty() || sensors.size() == root.children.size(),
          "a line is not a COLMAP camera: ID MODEL WIDTH HEIGHT PARAMS");
  out.sensors = std::move(sensors);
  return !out.sensors.empty();
}

bool read_kitti(const Node& root, Calibration& out) {
  const auto is_projection = [](const Node& field) {
    return (field.key == "p0" || field.key == "p2" || field.key == "p3" || field.key.starts_with("prect0")) &&
           words_of(field.text).size() > 5;
  };
  // OpenCV's stereo calibration has a P2 as well, beside each camera's own matrix.
  if (std::ranges::none_of(root.children, is_projection) || root.find({"m2", "k2"}) != nullptr) return false;
  std::vector<Sensor>& sensors = out.sensors;
  for (int i = 0; i < 4; ++i) {
    const Node* node = root.find({fmt::format("p{}", i), fmt::format("prect0{}", i)});
    if (node == nullptr) continue;
    const std::vector<double> p = node->numbers(12);
    std::optional<Intrinsics> camera = camera_of_matrix(p);
    if (!camera) refuse("{} is not a matrix [fx 0 cx a; 0 fy cy b; 0 0 1 c]", quotable(node->name));
    if (const Node* size = root.find(fmt::format("srect0{}", i)))
      set_size(*camera, size->numbers(2)[0], size->numbers(2)[1]);
    // P = K [I | t], where t leads from the rectified camera 0 to this one.
    Pose from_first = kIdentityPose;
    from_first[0][3] = (p[3] - camera->cx * p[11]) / camera->fx;
    from_first[1][3] = (p[7] - camera->cy * p[11]) / camera->fy;
    from_first[2][3] = p[11];
    if (i % 2 == 1 && !sensors.empty() && sensors.back().name == fmt::format("P{}", i - 1))
      sensors.back().modes[0].baseline = std::abs((*sensors.back().from_rig)[0][3] - from_first[0][3]);
    sensors.push_back(
        {fmt::format("P{}", i), i == 2 ? SensorRole::color : SensorRole::other, {*camera}, from_first});
  }
  try {
    if (const auto pose = kitti_lidar_pose(root))
      sensors.push_back({"velodyne", SensorRole::depth, {}, camera::inverse(*pose)});
  } catch (const InvalidInput& error) {
    out.pose_fault = error.what();
  }
  return true;
}

bool read_middlebury(const Node& root, Calibration& out) {
  if (root.find("cam0") == nullptr || root.find("cam0")->is_map() || root.find({"doffs", "cam1"}) == nullptr)
    return false;
  for (const std::string name : {"cam0", "cam1"}) {
    std::optional<Intrinsics> camera = camera_of_matrix(root.required(name).numbers(9));
    if (!camera) refuse("{} is not a matrix [fx 0 cx; 0 fy cy; 0 0 1]", name);
    set_size(*camera, root.required("width").number(), root.required("height").number());
    camera->baseline = root.required("baseline").number() / 1000;
    camera->doffs = root.required("doffs").number();
    Pose from_left = kIdentityPose;
    from_left[0][3] = name == "cam0" ? 0 : -camera->baseline;
    out.sensors.push_back({name, SensorRole::other, {*camera}, from_left});
  }
  return true;
}

}  // namespace mendfield::io
