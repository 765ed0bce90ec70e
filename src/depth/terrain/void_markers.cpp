#include "depth/terrain/void_markers.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/check.h"
#include "core/elements.h"

namespace mendfield::depth::terrain {

std::vector<double> void_markers(const ImageView& heights) {
  constexpr std::array kCustomary = {-9999.0F,   -32767.0F, -32768.0F, -99999.0F,
                                     -999999.0F, 32767.0F,  65535.0F};
  constexpr float kAbsurd = 1e9F;  // The limits of int32 and of float32 are markers too.
  constexpr std::size_t kMostMarkers = 8;
  require_image("depth", heights);
  std::set<float> suspects;
  float least = INFINITY;
  float most = -INFINITY;
  std::vector<float> row(heights.width);
  for (int y = 0; y < heights.height; ++y) {
    read_row(heights, y, 0, row.data());
    for (const float value : row) {
      if (!std::isfinite(value)) continue;
      const bool is_suspect = std::abs(value) > kAbsurd || std::ranges::count(kCustomary, value) != 0;
      if (is_suspect && (suspects.size() < kMostMarkers || suspects.contains(value))) {
        suspects.insert(value);
      } else {
        least = std::min(least, value);
        most = std::max(most, value);
      }
    }
  }
  // The deepest sea floor does pass through -9999.
  const float gap = std::max((most - least) / 4, 100.0F);
  std::erase_if(suspects, [&](float value) { return value > least - gap && value < most + gap; });
  return {suspects.begin(), suspects.end()};
}

}  // namespace mendfield::depth::terrain
