#include "depth/depth_map.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/elements.h"
#include "depth/kernels/kernels.h"

namespace mendfield::depth {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

}  // namespace

void DepthReader::require_equal_channels(std::string_view name, const ImageView& view) {
  require(view.channels <= 4, "{} has {} channels, and must have one", name, view.channels);
  const int colours = view.channels < 3 ? 1 : 3;
  rows_.assign(2, view.width);
  const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  for (int y = 0; y < view.height; ++y) {
    read_row(view, y, 0, rows_.row(0));
    for (int channel = 1; channel < colours; ++channel) {
      read_row(view, y, channel, rows_.row(1));
      require(
          std::equal(rows_.row(0), rows_.row(1), rows_.row(1), same),
          "{} is a colour image, perhaps a colour-mapped picture of depth; give the depth values themselves",
          name);
    }
  }
}

DeviceImage DepthReader::read(std::string_view name, const ImageView& view,
                              const std::optional<std::vector<double>>& invalid, Device device,
                              FunctionRef<Pixels<float>(Offset)> target) {
  if (!view.given()) require_image(name, view);
  const DeviceImage given = device_image(name, view, device, copy_);
  require(
      view.channels == 1 || (view.memory == Device::cpu && (view.channels != 2 || !is_floating(view.type))),
      "{} has {} channels, and must have one", name, view.channels);
  if (view.channels > 1) require_equal_channels(name, view);
  markers_.clear();
  if (invalid) markers_.assign(invalid->begin(), invalid->end());
  const Pixels<float> values = target({view.height, view.width});
  for_pixels(
      device, values.size,
      ReadDepth{given, invalid ? -kInfinity : 0,
                !invalid && view.type == ElementType::uint16 ? 65535 : kInfinity,
                uploaded_markers_.upload(device, markers_), static_cast<int>(markers_.size()), values});
  return given;
}

void DepthMap::read(std::string_view name, const ImageView& view,
                    const std::optional<std::vector<double>>& invalid) {
  DepthReader().read(name, view, invalid, Device::cpu, [&](Offset size) {
    values.assign(size.y, size.x);
    return pixels_of(values);
  });
}

ValueRange DepthMap::range() const {
  ValueRange range{0, kInfinity, -kInfinity};
  for (const float value : values.elements()) {
    if (is_known(value)) range = {range.known + 1, std::min(range.least, value), std::max(range.most, value)};
  }
  return range;
}

void fill_nearest(Image<float>& values) {
  const int height = values.height();
  const int width = values.width();
  Image<int> distances(height, width);
  std::ranges::transform(values.elements(), distances.elements().begin(),
                         [&](float value) { return std::isnan(value) ? height + width : 0; });
  const auto offer = [&](int y, int x, int from_y, int from_x) {
    if (from_y < 0 || from_x < 0 || from_y >= height || from_x >= width ||
        distances(from_y, from_x) + 1 >= distances(y, x))
      return;
    distances(y, x) = distances(from_y, from_x) + 1;
    values(y, x) = values(from_y, from_x);
  };
  for (const int step : {1, -1}) {
    for (int y = step > 0 ? 0 : height - 1; y >= 0 && y < height; y += step) {
      for (int x = step > 0 ? 0 : width - 1; x >= 0 && x < width; x += step) {
        offer(y, x, y - step, x);
        offer(y, x, y, x - step);
      }
    }
  }
}

}  // namespace mendfield::depth
