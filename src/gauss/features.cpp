#include "gauss/features.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"

namespace mendfield::gauss {
namespace {

/// `count` widths from one for all, or one for each.
std::vector<float> expand_widths(std::string_view name, const std::vector<double>& widths,
                                 std::size_t count) {
  require(widths.size() == 1 || widths.size() == count, "there are {} {} widths, and there must be 1 or {}",
          widths.size(), name, count);
  std::vector<float> expanded(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double width = widths[i % widths.size()];
    require(width >= 1e-30 && width <= 1e30, "a {} width is {}, and must be positive and finite", name,
            width);
    expanded[i] = static_cast<float>(width);
  }
  return expanded;
}

void write_positions(const Tiling& tiling, const Tile& tile, int axis, float* plane) {
  const int height = tiling.grid().height;
  tiling.for_each_row(tile, [&](int row, int at) {
    const int across = axis == 1 ? row % height : row / height;
    for (int x = 0; x < tile.width; ++x) plane[at + x] = static_cast<float>(axis == 0 ? tile.x + x : across);
  });
  std::fill(plane + tile.count, plane + tile.padded_count(), 0.0F);
}

}  // namespace

FeatureWidths::FeatureWidths(const Tiling& tiling, const Features& features) {
  if (!features.position_widths.empty()) {
    axes_ = tiling.grid().slices > 1 || features.position_widths.size() == 3 ? 3 : 2;
    widths_ = expand_widths("position", features.position_widths, axes_);
    std::ranges::reverse(widths_);
  }
  if (const ImageView& values = features.values; values.given()) {
    tiling.require_shape("the array of features", values);
    require(values.channels <= kMaxFeatureDimensions - axes_, "there are {} features, and the limit is {}",
            std::int64_t{values.channels} + axes_, kMaxFeatureDimensions);
    const auto widths = expand_widths("feature", features.value_widths, values.channels);
    widths_.insert(widths_.end(), widths.begin(), widths.end());
  }
  require(!widths_.empty(), "a kernel needs features: a position width, values, or both");
}

void FeatureWidths::require_usable(int dimension, float feature, std::string_view where) const {
  require(std::abs(feature) <= kLargestFeature,
          "feature {} at {} is {} times its width of {}; it must be finite and within {:g} widths of 0",
          dimension, where, feature, widths_[dimension], kLargestFeature);
}

FeatureReader::FeatureReader(const Tiling& tiling, const Features& features)
    : FeatureWidths(tiling, features), tiling_(tiling), values_(features.values) {
  if (values_.given()) require_image("the array of features", values_);
}

void FeatureReader::read(const Tile& tile, float* planes) const {
  const auto axes = static_cast<int>(position_widths().size());
  const auto out_of_range = [](float feature) { return !(std::abs(feature) <= kLargestFeature); };
  for (int dimension = 0; dimension < dimensions(); ++dimension) {
    float* plane = planes + dimension * tiling_.plane_size();
    if (dimension < axes) {
      write_positions(tiling_, tile, dimension, plane);
    } else {
      tiling_.read(tile, values_, dimension - axes, plane);
    }
    const float width = widths()[dimension];
    for (float& feature : std::span(plane, tile.count)) feature /= width;
    if (std::count_if(plane, plane + tile.count, out_of_range) == 0) continue;

    const float* bad = std::find_if(plane, plane + tile.count, out_of_range);
    require_usable(dimension, *bad, tiling_.describe(tile, static_cast<int>(bad - plane)));
  }
}

}  // namespace mendfield::gauss
