// The kernels of footprints.h and coarse_pixels.h.
#pragma once

#include <cmath>

#include "linear/axis_table.h"
#include "linear/grid.h"
#include "linear/measurements.h"

namespace mendfield::linear {

/// Plain pixels, or else a plane of a grid, which may come with a plane of weights.
struct PixelsOrPlane {
  Pixels<float> pixels{};
  float* plane = nullptr;
  const float* weights = nullptr;
};

/// Maps along one axis. It multiplies by a plane's weights, and adds to a plane but overwrites pixels.
struct Resample {
  AxisTable table;
  bool down;
  Grid grid;
  PixelsOrPlane in;
  PixelsOrPlane out;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const int output = down ? y : x;
    const int first = table.firsts[output];
    float sum = 0;
    for (int k = 0; k < table.taps; ++k)
      sum += table.weight(output, k) * read(down ? first + k : y, down ? x : first + k);
    if (out.plane == nullptr) {
      out.pixels(y, x) = sum;
    } else {
      out.plane[grid.index(y, x)] += out.weights != nullptr ? out.weights[grid.index(y, x)] * sum : sum;
    }
  }

  [[nodiscard]] MENDFIELD_KERNEL float read(int y, int x) const {
    if (in.plane == nullptr) return in.pixels(y, x);
    return (in.weights != nullptr ? in.weights[grid.index(y, x)] : 1) * in.plane[grid.index(y, x)];
  }
};

/// What becomes of s, which holds a number for each coarse pixel. y is the measurement, and L its precision,
/// which counts as 0 where it is exact.
enum class Change {
  copy,           ///< other
  negate,         ///< -s
  mark_free,      ///< 0 where exact, and 1 elsewhere
  exact_misfit,   ///< y - s where exact, and 0 elsewhere
  reaction,       ///< -s where exact, and 0 elsewhere
  pull,           ///< L (y - s) + sqrt(L) other
  weigh,          ///< L s
  scale,          ///< s other
  subtract_from,  ///< other - s
};

template <Change kChange>
struct ChangeSeen {
  Pixels<const float> values;
  Pixels<const float> precision;
  Pixels<const float> other;  ///< Zeros if it is not given.
  Pixels<float> seen;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const bool exact = precision(y, x) == kExact;
    const float weight = exact ? 0 : precision(y, x);
    const float given = other ? other(y, x) : 0;
    float& own = seen(y, x);
    if constexpr (kChange == Change::copy) own = given;
    if constexpr (kChange == Change::negate) own = -own;
    if constexpr (kChange == Change::mark_free) own = exact ? 0 : 1;
    if constexpr (kChange == Change::exact_misfit) own = exact ? values(y, x) - own : 0;
    if constexpr (kChange == Change::reaction) own = exact ? -own : 0;
    if constexpr (kChange == Change::pull) own = weight * (values(y, x) - own) + std::sqrt(weight) * given;
    if constexpr (kChange == Change::weigh) own *= weight;
    if constexpr (kChange == Change::scale) own *= given;
    if constexpr (kChange == Change::subtract_from) own = given - own;
  }
};

/// Turns each footprint's mean softness into -G.
struct FindGive {
  float area;
  Pixels<const float> diagonal;
  Pixels<float> give;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    // In a footprint of even stiffness, V takes back 1 / (1 + this) of a move.
    constexpr float kEvenShare = 8;
    give(y, x) = -area / (give(y, x) + kEvenShare / std::fabs(diagonal(y, x)));
  }
};

/// Turns each footprint's mean of a diagonal D into -1 / its element of H D H^T.
struct InvertShare {
  float area;
  float least;
  Pixels<float> give;

  MENDFIELD_KERNEL void operator()(int y, int x) const { give(y, x) = -area / (give(y, x) + least); }
};

/// The operator C. A membrane's energy does not change with the scale, so its couplings are the fine ones'
/// local mean.
struct CoupleCoarsePixels {
  Grid grid;
  Pixels<const float> precision;
  Pixels<const float> diagonal;
  float* ground;  ///< A plane of the grid, as are the next two.
  float* to_right;
  float* to_below;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    constexpr float kCouplingPerDiagonal = 0.3F;
    constexpr float kLeastCoupling = 1e-8F;
    const auto coupling = [&](Offset other) {
      return diagonal.contains(other)
                 ? kCouplingPerDiagonal * (std::fabs(diagonal(y, x) + diagonal(other)) / 2) + kLeastCoupling
                 : 0;
    };
    const std::ptrdiff_t at = grid.index(y, x);
    ground[at] = precision(y, x) == kExact ? 0 : precision(y, x);
    to_right[at] = coupling({y, x + 1});
    to_below[at] = coupling({y + 1, x});
  }
};

}  // namespace mendfield::linear
