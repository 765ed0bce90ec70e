#include "depth/prior/hidden_blocks.h"

#include <algorithm>
#include <cmath>

#include "depth/registration.h"

namespace mendfield::depth {
namespace {

/// The mean city-block distance from the unknown pixels that are to be filled to a measurement.
double mean_gap(const Image<float>& measured, const Image<std::uint8_t>& filled) {
  const int height = measured.height();
  const int width = measured.width();
  Image<int> steps(height + 2, width + 2, 1, height + width);
  for (int y = 1; y <= height; ++y) {
    for (int x = 1; x <= width; ++x)
      steps(y, x) = std::isnan(measured(y - 1, x - 1)) ? std::min(steps(y - 1, x), steps(y, x - 1)) + 1 : 0;
  }
  double sum = 0;
  double count = 0;
  for (int y = height; y > 0; --y) {
    const std::uint8_t* wanted = filled.row(under_centre(y - 1, height, filled.height()));
    for (int x = width; x > 0; --x) {
      steps(y, x) = std::min({steps(y, x), steps(y + 1, x) + 1, steps(y, x + 1) + 1});
      if (steps(y, x) == 0 || wanted[under_centre(x - 1, width, filled.width())] == 0) continue;
      sum += steps(y, x);
      ++count;
    }
  }
  return sum / std::max(count, 1.0);
}

int count_measured_blocks(const Image<float>& measured, int side) {
  Image<std::uint8_t> blocks(measured.height() / side + 1, measured.width() / side + 1);
  for (int y = 0; y < measured.height(); ++y) {
    for (int x = 0; x < measured.width(); ++x) {
      if (!std::isnan(measured(y, x))) blocks(y / side, x / side) = 1;
    }
  }
  return static_cast<int>(std::ranges::count(blocks.elements(), 1));
}

}  // namespace

HiddenBlocks::HiddenBlocks(const Image<float>& measured, const Image<std::uint8_t>& filled) {
  constexpr double kSidePerGap = 2.5;
  constexpr int kFewestBlocks = 8;
  const int largest = std::max(1, std::min(measured.height(), measured.width()) / 3);
  side_ = std::clamp(static_cast<int>(std::lround(kSidePerGap * mean_gap(measured, filled))), 1, largest);
  while ((blocks_ = count_measured_blocks(measured, side_)) < kFewestBlocks && side_ > 1) side_ /= 2;
}

}  // namespace mendfield::depth
