#include "shape/thickness.h"

#include <array>
#include <cmath>

namespace mendfield::shape {

std::optional<double> thickness_of(const Canvas& canvas) {
  constexpr int kSampledRows = 256;
  std::array<std::int64_t, 256> areas{};
  std::int64_t pixels = 0;
  std::int64_t steps = 0;
  for (int y = 1; y < canvas.height(); y += canvas.height() / kSampledRows + 1) {
    for (int x = 1; x < canvas.width(); ++x) {
      const std::uint8_t label = canvas(y, x);
      const std::uint8_t above = canvas(y - 1, x);
      const std::uint8_t left = canvas(y, x - 1);
      if (std::max({label, above, left}) == kUnknown) continue;
      ++areas[label];
      ++pixels;
      steps += (label != above ? 1 : 0) + (label != left ? 1 : 0);
    }
  }
  const std::int64_t area = pixels - std::ranges::max(areas);
  if (steps == 0 || area == 0) return std::nullopt;
  return static_cast<double>(area) / static_cast<double>(steps);
}

ThicknessRange ThicknessRange::of(std::span<const Canvas> masks) {
  constexpr double kTail = 0.01;
  constexpr double kSlack = 1.2;  // Training scales its crops by about this much.
  std::vector<double> each;
  for (const Canvas& mask : masks) {
    if (const auto thickness = thickness_of(mask)) each.push_back(*thickness);
  }
  if (each.empty()) return {};
  std::ranges::sort(each);
  const auto quantile = [&](double share) {
    return each[std::lround(share * static_cast<double>(each.size() - 1))];
  };
  return {quantile(kTail) / kSlack, quantile(0.5), quantile(1 - kTail) * kSlack};
}

}  // namespace mendfield::shape
