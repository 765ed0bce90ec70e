// The kernels between a stage's planes and the solver of linear/. Each is called with (y, x).
#pragma once

#include <variant>

#include "linear/first_guess_kernels.h"
#include "linear/grid.h"

namespace mendfield::gated {

/// The edges that a pixel owns, in the order of the other kernels' directions.
inline constexpr std::array<Offset, 4> kOwnEdges = {{{0, 1}, {1, -1}, {1, 0}, {1, 1}}};

struct ReadPrecision {
  Pixels<const float> coverage;
  Pixels<const float> noise;  ///< Optional.
  Pixels<float> precision;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const float stddev = noise ? noise(y, x) : 0;
    precision(y, x) = stddev > 0 ? linear::noisy_precision(stddev) : coverage(y, x) > 0 ? linear::kExact : 0;
  }
};

/// A pixel is fixed only if measurements cover all of it.
struct MarkFree {
  Pixels<const float> coverage;
  Pixels<float> free;

  MENDFIELD_KERNEL void operator()(int y, int x) const { free(y, x) = coverage(y, x) < 1 ? 1 : 0; }
};

struct MarkOpen {
  Pixels<const float> held;
  Pixels<float> openness;

  MENDFIELD_KERNEL void operator()(int y, int x) const { openness(y, x) = 1 - held(y, x); }
};

struct SubtractGuess {
  Pixels<const float> measured;
  Pixels<const float> guess;
  Pixels<float> out;

  MENDFIELD_KERNEL void operator()(int y, int x) const { out(y, x) = measured(y, x) - guess(y, x); }
};

/// The measurement if there is one, or else its cell's guess on top of the network's.
struct SpreadGuess {
  linear::MeasurementView measured;
  Pixels<const linear::CellGuess> cells;
  Pixels<const float> network;  ///< Optional.
  Pixels<float> guess;
  Pixels<float> gap;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const linear::CellGuess cell = cells(y / 2, x / 2);
    const float value = measured.values(y, x);
    guess(y, x) = measured.precision(y, x) > 0 ? value : cell.value + (network ? network(y, x) : 0);
    gap(y, x) = cell.gap;
  }
};

/// It is called for each block, whose first row stands for all four. It may write into the planes' margin.
struct SpreadSlopes {
  Pixels<const linear::Slope> blocks;
  int halvings;  ///< Of the scale that they are from.
  Pixels<float> along_y;
  Pixels<float> along_x;
  Pixels<float> trust;

  MENDFIELD_KERNEL void operator()(int row, int block) const {
    const int y = row * linear::kSlopeBlock;
    const linear::Slope slope = blocks(row >> halvings, block >> halvings);
    const float per_pixel = 1 / static_cast<float>(1 << halvings);
    const auto spread = [&](Pixels<float> plane, float value) {
      for (int x = 0; x < linear::kSlopeBlock; ++x) plane(y, block * linear::kSlopeBlock + x) = value;
    };
    spread(along_y, slope.y * per_pixel);
    spread(along_x, slope.x * per_pixel);
    spread(trust, slope.trust);
  }
};

struct NoisySum {
  double precision;
  double count;
};

/// It is called once for each row.
struct SumNoisy {
  Pixels<const float> precision;
  Pixels<NoisySum> rows;

  MENDFIELD_KERNEL void operator()(int y, int /*x*/) const {
    NoisySum sum{};
    for (int x = 0; x < precision.size.x; ++x) {
      if (precision(y, x) != linear::kExact) sum = {sum.precision + precision(y, x), sum.count + 1};
    }
    rows(y, 0) = sum;
  }
};

/// The gates see one deviation: that of the noisy coarse pixels' mean precision. It is called once for each
/// row.
struct SpreadNoise {
  Pixels<const NoisySum> rows;
  Pixels<float> noise;

  MENDFIELD_KERNEL void operator()(int y, int /*x*/) const {
    NoisySum sum{};
    for (int row = 0; row < rows.size.y; ++row)
      sum = {sum.precision + rows(row, 0).precision, sum.count + rows(row, 0).count};
    const auto stddev = static_cast<float>(sum.precision > 0 ? std::sqrt(sum.count / sum.precision) : 0);
    for (int x = 0; x < noise.size.x; ++x) noise(y, x) = stddev;
  }
};

/// Copies the field's planes into planes of the solver's grid.
struct TakeSystem {
  linear::Grid grid;
  std::array<Pixels<const float>, 6> from;  ///< The last is optional.
  std::array<float*, 6> to;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    for (std::size_t i = 0; i < from.size(); ++i) {
      if (from[i]) to[i][grid.index(y, x)] = from[i](y, x);
    }
  }
};

struct SubtractPlane {
  linear::Grid grid;
  const float* plane;
  Pixels<float> from;

  MENDFIELD_KERNEL void operator()(int y, int x) const { from(y, x) -= plane[grid.index(y, x)]; }
};

using MultigridKernel = std::variant<ReadPrecision, MarkFree, MarkOpen, SubtractGuess, SpreadGuess,
                                     SpreadSlopes, SumNoisy, SpreadNoise, TakeSystem, SubtractPlane>;

void run_on_gpu(const MultigridKernel& kernel, Offset size);

}  // namespace mendfield::gated
