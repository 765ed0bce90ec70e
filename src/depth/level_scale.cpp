#include "depth/level_scale.h"

#include <array>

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

/// The values that a result may take.
std::pair<float, float> result_limits(const ValueRange& range) {
  const float extent = range.most - range.least;
  const float floor = range.least > 0 ? range.least / 2 : range.least == 0 ? 0 : range.least - extent;
  return {std::max(range.least - extent, floor), range.most + extent};
}

}  // namespace

gated::Levels logarithmic_levels(const ValueRange& range, DepthKind kind, float noise) {
  // The offset keeps the logarithm from magnifying noise near zero. A disparity's errors do not shrink with
  // it.
  constexpr float kOffsetShare = 0.1F;
  constexpr float kOffsetDeviations = 6;
  // Shallow relief is stretched to this many levels, but by no more than kMostStretch.
  constexpr float kLeastSpan = 20;
  constexpr float kMostStretch = 8;
  const float base = std::max(-range.least, 0.0F);
  float offset =
      kind == DepthKind::disparity || range.least <= 0 ? base + kOffsetShare * (range.most + base) : 0;
  offset = std::max(offset, kOffsetDeviations * noise - range.least);
  if (range.most + offset <= 0) offset += 1;
  const float span = 100 * (std::log(range.most + offset) - std::log(range.least + offset));
  const float stretch = std::clamp(kLeastSpan / std::max(span, 1e-3F), 1.0F, kMostStretch);
  const auto [least, most] = result_limits(range);
  return {.curve = gated::Levels::Curve::logarithm,
          .gain = (kind == DepthKind::depth ? -100.0F : 100.0F) * stretch,
          .offset = offset,
          .unit = std::sqrt(range.least + offset) * std::sqrt(range.most + offset),
          .least = least,
          .most = most};
}

void reach_guess(const ValueRange& guessed, gated::Levels& levels) {
  levels.least = std::min(levels.least, guessed.least / 2);
  levels.most = std::max(levels.most, guessed.most * 2);
}

gated::Levels LevelScale::levels(const ValueRange& range) const {
  const auto [least, most] = result_limits(range);
  return {inverse_ ? gated::Levels::Curve::reciprocal : gated::Levels::Curve::identity,
          gain_,
          0,
          unit_,
          centre_,
          least,
          most};
}

LevelScale::LevelScale(std::span<const float> values, const ValueRange& range, DepthKind kind,
                       bool prefer_inverse)
    : inverse_(prefer_inverse && kind == DepthKind::depth && range.least > 0) {
  const auto [low, median, high] = percentiles(values, range.known);
  unit_ = std::max(std::abs(low), std::abs(high));
  if (unit_ == 0) unit_ = range.least < range.most ? std::max(-range.least, range.most) : 1;
  const auto scaled = [&](float value) { return inverse_ ? unit_ / value : value / unit_; };
  centre_ = scaled(median);
  const float span =
      std::max({std::abs(scaled(high) - scaled(low)), kLeastRelativeSpan * std::abs(centre_), 1e-2F});
  gain_ = (kind == DepthKind::depth && !inverse_ ? -kLevelSpan : kLevelSpan) / span;

  const auto [least, most] = result_limits(range);
  lowest_ = std::min(scaled(least), scaled(most));
  highest_ = std::max(scaled(least), scaled(most));
}

}  // namespace mendfield::depth
