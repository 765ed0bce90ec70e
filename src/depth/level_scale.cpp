#include "depth/level_scale.h"

#include <array>

#include "compute/parallel.h"

namespace mendfield::depth {
namespace {

/// A lone wall is not stretched until its noise looks like edges: the span is at least this share of the
/// median.
constexpr float kLeastRelativeSpan = 0.1F;

/// The 2nd, 50th and 98th percentile of an even sample of the known values.
std::array<float, 3> percentiles(std::span<const float> values, std::int64_t known) {
  constexpr std::size_t kSamples = 2048;
  std::array<float, kSamples + 1> sample{};
  const std::size_t step = static_cast<std::size_t>(known) / kSamples + 1;
  std::size_t count = 0;
  for (std::size_t i = 0, skip = 0; i < values.size(); ++i) {
    if (std::isnan(values[i]) || skip-- > 0) continue;
    sample[count++] = values[i];
    skip = step - 1;
  }
  const auto at = [&](std::size_t percent) {
    float* nth = &sample[((count - 1) * percent + 50) / 100];
    std::nth_element(sample.data(), nth, sample.data() + count);
    return *nth;
  };
  return {at(2), at(50), at(98)};
}

}  // namespace

LevelScale::LevelScale(const Image<float>& values, const ValueRange& range, DepthKind kind,
                       bool prefer_inverse)
    : inverse_(prefer_inverse && kind == DepthKind::depth && range.least > 0) {
  const auto [low, median, high] = percentiles(values.elements(), range.known);
  unit_ = std::max(std::abs(low), std::abs(high));
  if (unit_ == 0) unit_ = range.least < range.most ? std::max(-range.least, range.most) : 1;
  const auto scaled = [&](float value) { return inverse_ ? unit_ / value : value / unit_; };
  centre_ = scaled(median);
  const float span =
      std::max({std::abs(scaled(high) - scaled(low)), kLeastRelativeSpan * std::abs(centre_), 1e-2F});
  gain_ = (kind == DepthKind::depth && !inverse_ ? -kLevelSpan : kLevelSpan) / span;

  const float extent = range.most - range.least;
  const float floor = range.least > 0 ? range.least / 2 : range.least == 0 ? 0 : range.least - extent;
  const float least = scaled(std::max(range.least - extent, floor));
  const float most = scaled(range.most + extent);
  lowest_ = std::min(least, most);
  highest_ = std::max(least, most);
}

void LevelScale::to_values(Image<float>& levels) const {
  parallel_rows(levels.height(), levels.width(), [&levels, scale = *this](int y) {
    for (float& level : std::span(levels.row(y), levels.width())) level = scale.to_value(level);
  });
}

}  // namespace mendfield::depth
