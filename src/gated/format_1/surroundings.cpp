#include "gated/format_1/surroundings.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"

namespace mendfield::gated::format_1 {
namespace {

constexpr int kSpreadRadius = 2;  // Cells.
constexpr int kRoughnessRadius = 4;
constexpr float kLeastVariance = 2e-3F;  // Levels squared.

/// Averages down the columns, repeating the first and the last row.
void box_down(int radius, const Image<float>& in, Image<float>& out) {
  const float share = 1 / static_cast<float>(2 * radius + 1);
  parallel_rows(in.height(), in.width(), [&](int y) {
    float* sum = out.row(y);
    std::fill_n(sum, in.width(), 0.0F);
    for (int k = y - radius; k <= y + radius; ++k) {
      const float* row = in.row(std::clamp(k, 0, in.height() - 1));
      std::transform(row, row + in.width(), sum, sum, [=](float a, float b) { return share * a + b; });
    }
  });
}

void box_across(int radius, const Image<float>& in, Image<float>& out) {
  const double share = 1.0 / (2 * radius + 1);
  parallel_rows(in.height(), in.width(), [&](int y) {
    const auto at = [row = in.row(y), last = in.width() - 1](int x) -> double {
      return row[std::clamp(x, 0, last)];
    };
    double sum = 0;
    for (int x = -radius - 1; x < radius; ++x) sum += at(x);
    for (int x = 0; x < in.width(); ++x) {
      sum += at(x + radius) - at(x - radius - 1);
      out(y, x) = static_cast<float>(share * sum);
    }
  });
}

}  // namespace

void Surroundings::blur(int radius, Image<float>& image) {
  for (int pass = 0; pass < 2; ++pass) {
    box_down(radius, image, scratch_);
    box_across(radius, scratch_, image);
  }
}

void Surroundings::measure(const Raster& raster, const PlaneView& estimate, const PlaneView& out) {
  const Raster cells = raster.halved();
  for (Image<float>* image : {&mean_, &mean_square_, &scratch_}) image->assign(cells.height, cells.width);
  const auto set = [&](Channel channel, int y, int x, float value) {
    for (int row = 2 * y; row < std::min(2 * y + 2, raster.height); ++row) {
      std::fill_n(out.host_row(channel, 0, row) + std::ptrdiff_t{2} * x, 2, value);
    }
  };
  const auto for_cells = [&](const auto& visit) {
    parallel_rows(cells.height, cells.width, [&](int y) {
      for (int x = 0; x < cells.width; ++x) visit(y, x);
    });
  };

  // A cell's first corner stands for it, being the one that is always inside the image.
  for_cells([&](int y, int x) {
    const float level = estimate.host_row(0, 0, 2 * y)[std::ptrdiff_t{2} * x];
    set(kLevel, y, x, std::clamp(level / 100, -3.0F, 3.0F));
    mean_(y, x) = level;
    mean_square_(y, x) = level * level;
  });
  blur(kSpreadRadius, mean_);
  blur(kSpreadRadius, mean_square_);
  Image<float>& roughness = mean_square_;
  for_cells([&](int y, int x) {
    const float variance = std::max(mean_square_(y, x) - mean_(y, x) * mean_(y, x), 0.0F);
    const float departure = estimate.host_row(0, 0, 2 * y)[std::ptrdiff_t{2} * x] - mean_(y, x);
    set(kVariance, y, x, 0.25F * std::log(variance + 10 * kLeastVariance));
    roughness(y, x) = 0.4F * std::log(departure * departure + kLeastVariance) + 1;
  });
  blur(kRoughnessRadius, roughness);
  for_cells([&](int y, int x) { set(kRoughness, y, x, roughness(y, x)); });
}

}  // namespace mendfield::gated::format_1
