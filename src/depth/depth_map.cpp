#include "depth/depth_map.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/parallel.h"
#include "core/elements.h"

namespace mendfield::depth {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

}  // namespace

void DepthMap::require_equal_channels(std::string_view name, const ImageView& view) {
  require(view.channels <= 4, "{} has {} channels, and must have one", name, view.channels);
  const int colours = view.channels < 3 ? 1 : 3;
  values.assign(2, view.width);
  const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  for (int y = 0; y < view.height; ++y) {
    read_row(view, y, 0, values.row(0));
    for (int channel = 1; channel < colours; ++channel) {
      read_row(view, y, channel, values.row(1));
      require(
          std::equal(values.row(0), values.row(1), values.row(1), same),
          "{} is a colour image, perhaps a colour-mapped picture of depth; give the depth values themselves",
          name);
    }
  }
}

void DepthMap::read(std::string_view name, const ImageView& view,
                    const std::optional<std::vector<double>>& invalid) {
  require_image(name, view);
  require(view.channels != 2 || !is_floating(view.type), "{} has 2 channels, and must have one", name);
  if (view.channels > 1) require_equal_channels(name, view);
  if (values.height() != view.height || values.width() != view.width) values.assign(view.height, view.width);
  const float above = invalid ? -kInfinity : 0;
  const float below = !invalid && view.type == ElementType::uint16 ? 65535 : kInfinity;
  parallel_rows(view.height, view.width, [&](int y) {
    const std::span row(values.row(y), view.width);
    read_row(view, y, 0, row.data());
    for (float& value : row) value = value > above && value < below ? value : NAN;
    for (const double marker : invalid ? std::span(*invalid) : std::span<const double>()) {
      std::ranges::replace(row, static_cast<float>(marker), NAN);
    }
  });
}

ValueRange DepthMap::range() {
  row_ranges_.resize(values.height());
  parallel_rows(values.height(), values.width(), [&](int y) {
    ValueRange row{0, kInfinity, -kInfinity};
    for (const float value : std::span(values.row(y), values.width())) {
      row.known += std::isnan(value) ? 0 : 1;
      row.least = value < row.least ? value : row.least;
      row.most = value > row.most ? value : row.most;
    }
    row_ranges_[y] = row;
  });
  ValueRange all{0, kInfinity, -kInfinity};
  for (const ValueRange& row : row_ranges_) {
    all = {all.known + row.known, std::min(all.least, row.least), std::max(all.most, row.most)};
  }
  return all;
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
