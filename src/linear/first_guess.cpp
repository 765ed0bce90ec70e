#include "linear/first_guess.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compute/parallel.h"

namespace mendfield::linear {
namespace {

int half(int size) { return (size + 1) / 2; }

/// Halvings down to one pixel, plus one.
int level_count(int height, int width) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(std::max(height, width) - 1))) + 1;
}

template <class T>
void make_room(std::vector<T>& levels, int count) {
  if (std::ssize(levels) < count) levels.resize(count);
}

/// Calls `visit(y, x)` for the pixels of `image` in a square.
template <class T, class Visit>
void for_square(const Image<T>& image, Offset first, int side, const Visit& visit) {
  for (int y = std::max(first.y, 0); y < std::min(first.y + side, image.height()); ++y) {
    for (int x = std::max(first.x, 0); x < std::min(first.x + side, image.width()); ++x) visit(y, x);
  }
}

template <class T, class Visit>
void for_pixels(const Image<T>& image, int cost, const Visit& visit) {
  parallel_rows(image.height(), cost * image.width(), [&](int y) {
    for (int x = 0; x < image.width(); ++x) visit(y, x);
  });
}

/// The parent level, interpolated bilinearly at the centre of its child (y, x).
template <int channels>
std::array<float, channels> from_parent(const Image<float>& parent, int y, int x) {
  const int other_y = std::clamp(y / 2 + y % 2 * 2 - 1, 0, parent.height() - 1);
  const int other_x = std::clamp(x / 2 + x % 2 * 2 - 1, 0, parent.width() - 1);
  std::array<float, channels> values{};
  for (int c = 0; c < channels; ++c) {
    const float sides = parent(other_y, x / 2, c) + parent(y / 2, other_x, c);
    values[c] = (9 * parent(y / 2, x / 2, c) + 3 * sides + parent(other_y, other_x, c)) / 16;
  }
  return values;
}

constexpr float kUnknownGap = -1;

/// Each pixel of `level` becomes the mean of its known children.
template <class Known>
void push_means(const Image<float>& children, const Known& known, float gap, Image<float>& level) {
  level.assign(half(children.height()), half(children.width()), PushPull::kChannels);
  for_pixels(level, 2, [&](int y, int x) {
    float sum = 0;
    float count = 0;
    for_square(children, {2 * y, 2 * x}, 2, [&](int child_y, int child_x) {
      const float weight = known(child_y, child_x) ? 1 : 0;
      sum += weight * children(child_y, child_x);
      count += weight;
    });
    level(y, x, PushPull::kValue) = sum / std::max(count, 1.0F);
    level(y, x, PushPull::kGap) = count > 0 ? gap : kUnknownGap;
  });
}

using Moments = SlopeField::Moments;
using Slope = std::array<float, SlopeField::kChannels>;

void add(const Moments& part, Moments& sum) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += part[i];
}

Moments block_moments(const Measurements& measured, Offset first) {
  Moments sum{};
  for (int row = first.y; row < std::min(first.y + SlopeField::kBlock, measured.values.height()); ++row) {
    const float* values = measured.values.row(row);
    const float* precisions = measured.precision.row(row);
    std::array<double, 6> line{};
    for (int column = first.x; column < std::min(first.x + SlopeField::kBlock, measured.values.width());
         ++column) {
      if (precisions[column] == 0) continue;
      const double x = column;
      const double v = values[column];
      const std::array<double, 6> terms = {1, x, v, x * x, v * x, v * v - 1 / precisions[column]};
      for (std::size_t i = 0; i < line.size(); ++i) line[i] += terms[i];
    }
    const double y = row;
    const auto [n, x, v, xx, vx, vv] = line;
    add({n, n * y, x, v, n * y * y, x * y, xx, v * y, vx, vv}, sum);
  }
  return sum;
}

/// The least-squares plane's slope times its trust, and the trust. `side` is the window's, in pixels.
Slope fit_plane(const Moments& sums, double side) {
  constexpr double kFewestPoints = 5;
  constexpr double kFlatVariance = 0.5;  // Levels squared: about a sensor's own roughness.
  const double n = sums[0];
  if (n < kFewestPoints) return {};
  const double per_point = 1 / n;
  const auto covariance = [&](int product, int a, int b) {
    return (sums[product] - sums[a] * sums[b] * per_point) * per_point;
  };
  const double yy = covariance(4, 1, 1) + 1e-3;
  const double yx = covariance(5, 1, 2);
  const double xx = covariance(6, 2, 2) + 1e-3;
  const double vy = covariance(7, 3, 1);
  const double vx = covariance(8, 3, 2);
  const double determinant = yy * xx - yx * yx;
  const double slope_y = (xx * vy - yx * vx) / determinant;
  const double slope_x = (yy * vx - yx * vy) / determinant;
  const double misfit =
      std::max(covariance(9, 3, 3) - slope_y * vy - slope_x * vx, 0.0) * n / (n - 3) / kFlatVariance;
  // Points along one line say nothing of the slope across it. A full window has a spread of 1.
  const double spread = determinant / (yy + xx) * 24 / (side * side);
  const double trust = std::min(1.0, 2 * spread) / (1 + misfit * misfit);
  return {static_cast<float>(trust * slope_y), static_cast<float>(trust * slope_x),
          static_cast<float>(trust)};
}

/// Each block's own fit over 3x3 blocks, and its children's slopes, weighted by their trust.
void push_slopes(const Image<Moments>& moments, const Image<float>* children, int block,
                 Image<float>& level) {
  level.assign(moments.height(), moments.width(), SlopeField::kChannels);
  for_pixels(level, 16, [&](int y, int x) {
    Moments window{};
    for_square(moments, {y - 1, x - 1}, 3,
               [&](int near_y, int near_x) { add(moments(near_y, near_x), window); });
    Slope slope = fit_plane(window, 3.0 * block);
    if (children != nullptr) {
      for_square(*children, {2 * y, 2 * x}, 2, [&](int child_y, int child_x) {
        for (int c = 0; c < SlopeField::kChannels; ++c) slope[c] += 0.4F * (*children)(child_y, child_x, c);
      });
    }
    const float scale = 1 / std::max(1.0F, slope[SlopeField::kTrust]);
    for (int c = 0; c < SlopeField::kChannels; ++c) level(y, x, c) = slope[c] * scale;
  });
}

void pull_slopes(const Image<float>* parent, Image<float>& level) {
  constexpr float kParentWeight = 0.1F;
  constexpr float kInheritedTrust = 0.6F;
  for_pixels(level, 4, [&](int y, int x) {
    const Slope wide = parent != nullptr ? from_parent<SlopeField::kChannels>(*parent, y, x) : Slope{};
    float& trust = level(y, x, SlopeField::kTrust);
    for (const int c : {SlopeField::kSlopeY, SlopeField::kSlopeX}) {
      level(y, x, c) = (level(y, x, c) + kParentWeight * wide[c]) / (trust + kParentWeight);
    }
    trust += (1 - trust) * kInheritedTrust * wide[SlopeField::kTrust];
  });
}

}  // namespace

const Image<float>& PushPull::run(const Measurements& measured) {
  const int count = level_count(half(measured.values.height()), half(measured.values.width()));
  make_room(levels_, count);
  push_means(
      measured.values, [&](int y, int x) { return measured.precision(y, x) > 0; }, 0, levels_[0]);
  for (int i = 1; i < count; ++i) {
    const Image<float>& children = levels_[i - 1];
    push_means(
        children, [&](int y, int x) { return children(y, x, kGap) != kUnknownGap; }, static_cast<float>(i),
        levels_[i]);
  }
  for (int i = count - 2; i >= 0; --i) {
    Image<float>& level = levels_[i];
    for_pixels(level, 1, [&](int y, int x) {
      if (level(y, x, kGap) == kUnknownGap)
        std::ranges::copy(from_parent<kChannels>(levels_[i + 1], y, x), &level(y, x));
    });
  }
  return levels_[0];
}

const Image<float>& SlopeField::run(const Measurements& measured) {
  const Offset blocks{half(half(measured.values.height())), half(half(measured.values.width()))};
  const int count = level_count(blocks.y, blocks.x);
  make_room(moments_, count);
  make_room(levels_, count);
  moments_[0].assign(blocks.y, blocks.x);
  for_pixels(moments_[0], 16, [&](int y, int x) {
    moments_[0](y, x) = block_moments(measured, kBlock * Offset{y, x});
  });
  push_slopes(moments_[0], nullptr, kBlock, levels_[0]);
  for (int i = 1; i < count; ++i) {
    const Image<Moments>& children = moments_[i - 1];
    moments_[i].assign(half(children.height()), half(children.width()));
    for_pixels(moments_[i], 8, [&](int y, int x) {
      for_square(children, {2 * y, 2 * x}, 2,
                 [&](int child_y, int child_x) { add(children(child_y, child_x), moments_[i](y, x)); });
    });
    push_slopes(moments_[i], &levels_[i - 1], kBlock << i, levels_[i]);
  }
  for (int i = count - 1; i >= 0; --i) pull_slopes(i + 1 < count ? &levels_[i + 1] : nullptr, levels_[i]);
  return levels_[0];
}

}  // namespace mendfield::linear
