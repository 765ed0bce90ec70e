// The kernels of first_guess.h. Stored models depend on their formulas.
#pragma once

#include <array>
#include <cmath>

#include "linear/measurements.h"

namespace mendfield::linear {

/// Calls `visit(y, x)` for those pixels of a square that lie in an image of this size.
template <class Visit>
MENDFIELD_KERNEL void for_square(Offset size, Offset first, int side, const Visit& visit) {
  const Offset end{first.y + side < size.y ? first.y + side : size.y,
                   first.x + side < size.x ? first.x + side : size.x};
  for (int y = first.y < 0 ? 0 : first.y; y < end.y; ++y) {
    for (int x = first.x < 0 ? 0 : first.x; x < end.x; ++x) visit(y, x);
  }
}

/// A member of the parent level, interpolated bilinearly at the centre of its child (y, x).
template <class T>
MENDFIELD_KERNEL float from_parent(Pixels<const T> parent, int y, int x, float T::*member) {
  const auto other = [](int i, int count) {
    const int beside = i / 2 + i % 2 * 2 - 1;
    return beside < 0 || beside >= count ? i / 2 : beside;
  };
  const int other_y = other(y, parent.size.y);
  const int other_x = other(x, parent.size.x);
  const float sides = parent(other_y, x / 2).*member + parent(y / 2, other_x).*member;
  return (9 * parent(y / 2, x / 2).*member + 3 * sides + parent(other_y, other_x).*member) / 16;
}

struct CountKnown {
  Pixels<const float> precision;

  MENDFIELD_KERNEL float operator()(int y, int x) const { return precision(y, x) > 0 ? 1 : 0; }
};

struct CellGuess {
  float value;
  float gap;  ///< About log2 of the distance to a measurement, in cells. Negative until it is known.
};

/// The mean of those of a cell's children that `known` accepts.
template <class Value, class Known>
MENDFIELD_KERNEL CellGuess mean_of_children(Offset size, int y, int x, const Value& value, const Known& known,
                                            float gap) {
  float sum = 0;
  float count = 0;
  for_square(size, {2 * y, 2 * x}, 2, [&](int child_y, int child_x) {
    const float weight = known(child_y, child_x) ? 1 : 0;
    sum += weight * value(child_y, child_x);
    count += weight;
  });
  return count > 0 ? CellGuess{sum / count, gap} : CellGuess{0, -1};
}

struct PushMeasurements {
  MeasurementView measured;
  Pixels<CellGuess> level;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    level(y, x) = mean_of_children(
        measured.values.size, y, x, measured.values,
        [this](int child_y, int child_x) { return measured.precision(child_y, child_x) > 0; }, 0);
  }
};

struct PushMeans {
  Pixels<const CellGuess> children;
  float gap;
  Pixels<CellGuess> level;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    level(y, x) = mean_of_children(
        children.size, y, x, [this](int child_y, int child_x) { return children(child_y, child_x).value; },
        [this](int child_y, int child_x) { return children(child_y, child_x).gap >= 0; }, gap);
  }
};

struct PullMeans {
  Pixels<const CellGuess> parent;
  Pixels<CellGuess> level;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    if (level(y, x).gap >= 0) return;
    level(y, x) = {from_parent(parent, y, x, &CellGuess::value), from_parent(parent, y, x, &CellGuess::gap)};
  }
};

/// Pixels on the side of a block that has one slope.
inline constexpr int kSlopeBlock = 4;

/// In levels per pixel, with a trust in [0, 1].
struct Slope {
  float y;
  float x;
  float trust;
};

/// Sums over measurements of 1, y, x, v, yy, yx, xx, vy, vx, and vv less the noise's variance.
using Moments = std::array<double, 10>;

MENDFIELD_KERNEL void add_moments(const Moments& part, Moments& sum) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += part[i];
}

struct SumBlocks {
  static constexpr int kPixelsOfWork = 16;

  MeasurementView measured;
  Pixels<Moments> blocks;

  MENDFIELD_KERNEL void operator()(int block_y, int block_x) const {
    const Offset first = kSlopeBlock * Offset{block_y, block_x};
    const Offset size = measured.values.size;
    Moments sum{};
    for (int row = first.y; row < first.y + kSlopeBlock && row < size.y; ++row) {
      std::array<double, 6> line{};
      for (int column = first.x; column < first.x + kSlopeBlock && column < size.x; ++column) {
        const float precision = measured.precision(row, column);
        if (precision == 0) continue;
        const double x = column;
        const double v = measured.values(row, column);
        const std::array<double, 6> terms = {1, x, v, x * x, v * x, v * v - 1 / precision};
        for (std::size_t i = 0; i < line.size(); ++i) line[i] += terms[i];
      }
      const double y = row;
      const auto [n, x, v, xx, vx, vv] = line;
      add_moments({n, n * y, x, v, n * y * y, x * y, xx, v * y, vx, vv}, sum);
    }
    blocks(block_y, block_x) = sum;
  }
};

struct SumChildren {
  Pixels<const Moments> children;
  Pixels<Moments> level;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    Moments sum{};
    for_square(children.size, {2 * y, 2 * x}, 2,
               [&](int child_y, int child_x) { add_moments(children(child_y, child_x), sum); });
    level(y, x) = sum;
  }
};

/// The least-squares plane's slope times its trust, and the trust. `side` is the window's, in pixels.
MENDFIELD_KERNEL Slope fit_plane(const Moments& sums, double side) {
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
  const double unexplained = covariance(9, 3, 3) - slope_y * vy - slope_x * vx;
  const double misfit = (unexplained > 0 ? unexplained : 0) * n / (n - 3) / kFlatVariance;
  // Points along one line say nothing of the slope across it. A full window has a spread of 1.
  const double spread = determinant / (yy + xx) * 24 / (side * side);
  const double trust = (2 * spread < 1 ? 2 * spread : 1) / (1 + misfit * misfit);
  return {static_cast<float>(trust * slope_y), static_cast<float>(trust * slope_x),
          static_cast<float>(trust)};
}

/// Each block's own fit over 3x3 blocks, and its children's slopes, weighted by their trust.
struct PushSlopes {
  static constexpr int kPixelsOfWork = 16;

  Pixels<const Moments> moments;
  Pixels<const Slope> children;  ///< The finest level has none.
  int block;
  Pixels<Slope> level;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    constexpr float kChildWeight = 0.4F;
    Moments window{};
    for_square(moments.size, {y - 1, x - 1}, 3,
               [&](int near_y, int near_x) { add_moments(moments(near_y, near_x), window); });
    Slope slope = fit_plane(window, 3.0 * block);
    for_square(children.size, {2 * y, 2 * x}, 2, [&](int child_y, int child_x) {
      const Slope child = children(child_y, child_x);
      slope = {slope.y + kChildWeight * child.y, slope.x + kChildWeight * child.x,
               slope.trust + kChildWeight * child.trust};
    });
    const float scale = slope.trust > 1 ? 1 / slope.trust : 1;
    level(y, x) = {slope.y * scale, slope.x * scale, slope.trust * scale};
  }
};

struct PullSlopes {
  static constexpr int kPixelsOfWork = 8;

  Pixels<const Slope> parent;  ///< The last level has none.
  Pixels<Slope> level;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    constexpr float kParentWeight = 0.1F;
    constexpr float kInheritedTrust = 0.6F;
    const auto wide = [&](float Slope::*member) { return parent ? from_parent(parent, y, x, member) : 0; };
    const Slope own = level(y, x);
    level(y, x) = {(own.y + kParentWeight * wide(&Slope::y)) / (own.trust + kParentWeight),
                   (own.x + kParentWeight * wide(&Slope::x)) / (own.trust + kParentWeight),
                   own.trust + (1 - own.trust) * kInheritedTrust * wide(&Slope::trust)};
  }
};

}  // namespace mendfield::linear
