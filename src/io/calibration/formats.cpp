#include "io/calibration/formats.h"

#include <algorithm>
#include <cmath>

#include "io/text.h"

namespace mendfield::io {

std::optional<Intrinsics> camera_of_matrix(std::span<const double> numbers) {
  if (numbers.size() != 9 && numbers.size() != 12 && numbers.size() != 16) return std::nullopt;
  const int columns = numbers.size() == 9 ? 3 : 4;
  const bool transposed = columns == 3 && numbers[2] == 0 && numbers[5] == 0;
  const auto at = [&](int row, int column) {
    return numbers[transposed ? column * 3 + row : row * columns + column];
  };
  if (at(1, 0) != 0 || at(2, 0) != 0 || at(2, 1) != 0 || at(2, 2) != 1) return std::nullopt;
  if (numbers.size() == 16 && !std::ranges::equal(numbers.last(4), kIdentityPose[3])) return std::nullopt;
  // Below this, skew moves no point by more than about half a pixel.
  require(std::abs(at(0, 1)) <= 1e-3 * std::abs(at(0, 0)),
          "the camera has a skew of {}; rectify the images first", at(0, 1));
  return Intrinsics{at(0, 0), at(1, 1), at(0, 2), at(1, 2)};
}

Pose pose_of_matrix(std::span<const double> numbers) {
  Pose pose = kIdentityPose;
  for (std::size_t i = 0; i < numbers.size(); ++i) pose[i / 4][i % 4] = numbers[i];
  return pose;
}

Pose pose_of_parts(std::span<const double> rotation, std::span<const double> translation) {
  Pose pose = kIdentityPose;
  for (int i = 0; i < 3; ++i)
    pose[i] = {rotation[3 * i], rotation[3 * i + 1], rotation[3 * i + 2], translation[i]};
  return pose;
}

void set_size(Intrinsics& camera, double width, double height) {
  for (const double side : {width, height})
    require(side >= 0 && side <= 1e8 && side == std::floor(side), "{} is not a width or a height", side);
  camera.width = static_cast<int>(width);
  camera.height = static_cast<int>(height);
}

void set_distortion(Intrinsics& camera, std::span<const double> coefficients) {
  for (std::size_t i = 0; i < coefficients.size(); ++i) {
    if (i < camera.distortion.size()) {
      camera.distortion[i] = coefficients[i];
    } else {
      require(coefficients[i] == 0, "the lens has OpenCV's {} model, which is not supported",
              i < 12 ? "thin prism" : "tilted sensor");
    }
  }
}

Sensor sensor_of(std::string name, SensorRole role, FunctionRef<Intrinsics()> read) {
  try {
    return {name, role, {read()}};
  } catch (const InvalidInput& error) {
    return {std::move(name), role, {}, {}, error.what()};
  }
}

/// The last such word counts, as in "/depth_camera/color/image_raw". "rgbd" is a device, and no role.
SensorRole role_of(std::string_view name) {
  using enum SensorRole;
  std::string text = " " + lowercase(std::string(name)) + " ";
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
  std::pair<std::size_t, SensorRole> last{0, other};
  for (const auto& [word, role] : {std::pair("depth", depth),
                                   {"lidar", depth},
                                   {"velo", depth},
                                   {"color", color},
                                   {"colour", color},
                                   {"rgb", color},
                                   {" ir ", infrared},
                                   {"infra", infrared}}) {
    const std::size_t at = text.rfind(word);
    const bool is_device =
        at != std::string::npos && (text.compare(at, 5, "rgbd ") == 0 || text.compare(at, 6, "rgb d ") == 0);
    if (at != std::string::npos && !is_device) last = std::max(last, {at, role});
  }
  return last.second;
}

}  // namespace mendfield::io
