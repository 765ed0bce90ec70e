// From the network's planes to each pixel's risk and deviation. The network gives each cell the coefficients
// of two small formulas in the pixel's own cues, so the verdict is as sharp as the estimate is.
#pragma once

#include <cmath>

#include "compute/raster.h"
#include "depth/judge/feature_kernels.h"

namespace mendfield::depth::judging {

/// The network's outputs.
enum Coefficient { kRisk, kRiskPerDoubt, kRiskPerSide, kWidening, kWideningPerDoubt, kCoefficientCount };

/// What a pixel itself says.
struct Cues {
  /// The relative deviation at which `doubt` is 0, and the limits of that deviation, as logarithms.
  static constexpr float kUsual = -3.5F;
  static constexpr float kLeast = -8.5F;
  static constexpr float kMost = 1.5F;

  /// `surrounding_level` is that of the cells, interpolated.
  MENDFIELD_ANYWHERE static Cues of(const LevelScale& scale, float estimate, float stddev,
                                    float surrounding_level) {
    const float log_magnitude = near_log(scale.magnitude(estimate));
    const float log_deviation = near_log(std::fabs(stddev) * scale.gain) - log_magnitude;
    const float past = scale.sign * log_magnitude - surrounding_level;
    return {(bounded(log_deviation, kLeast, kMost) - kUsual) / 2, past / (std::fabs(past) + 0.1F)};
  }

  /// As `within`, in a form that compilers do not turn into branches.
  MENDFIELD_ANYWHERE static float bounded(float value, float low, float high) {
    return (low + high + std::fabs(value - low) - std::fabs(value - high)) / 2;
  }

  /// The logarithm of the model's own deviation over the estimate's magnitude.
  [[nodiscard]] MENDFIELD_ANYWHERE float own_log_deviation() const { return 2 * doubt + kUsual; }
  /// The same for the honest deviation, if it is larger.
  [[nodiscard]] MENDFIELD_ANYWHERE float log_deviation(const float* coefficients) const {
    return own_log_deviation() + coefficients[kWidening] + coefficients[kWideningPerDoubt] * doubt;
  }
  /// The logarithm of the odds that the estimate is wrong. Coefficients of 0 take the model at its word.
  [[nodiscard]] MENDFIELD_ANYWHERE float log_odds(const float* coefficients) const {
    return 2 * coefficients[kRisk] - 2.5F + (coefficients[kRiskPerDoubt] + 2.5F) * doubt +
           2 * coefficients[kRiskPerSide] * side;
  }

  float doubt;
  float side;  ///< From -1 on the near side of an edge to 1 on its far side.
};

/// Where a pixel lies between the centres of two cells, along one axis.
struct Between {
  MENDFIELD_ANYWHERE static Between of(int pixel, float cells_per_pixel, int cell_count) {
    const float place = within((static_cast<float>(pixel) + 0.5F) * cells_per_pixel - 0.5F, 0,
                               static_cast<float>(cell_count - 1));
    const int first = static_cast<int>(place);
    return {first, first + 1 < cell_count ? first + 1 : first, place - static_cast<float>(first)};
  }

  [[nodiscard]] MENDFIELD_ANYWHERE float mix(float at_first, float at_second) const {
    return at_first + share * (at_second - at_first);
  }

  int first;
  int second;
  float share;  ///< Of the second.
};

/// For each row of cells, a row of pixels for each coefficient and then one for the cells' level.
inline constexpr int kStretchedRows = kCoefficientCount + 1;

struct StretchRows {
  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const Between at = Between::of(x, cells_per_pixel, cells.size.x);
    for (int k = 0; k < kCoefficientCount; ++k) {
      const float* row = &coefficients.first[coefficients.index(k, 0, y, 0)];
      stretched(y * kStretchedRows + k, x) = at.mix(row[at.first], row[at.second]);
    }
    stretched(y * kStretchedRows + kCoefficientCount, x) =
        at.mix(cells(y, at.first).level, cells(y, at.second).level);
  }

  PlaneView coefficients;
  Pixels<const Cell> cells;
  float cells_per_pixel;
  Pixels<float> stretched;
};

/// Its steps stand apart, so that the CPU can take each over a run of pixels.
template <bool kWidens>
struct JudgePixels {
  struct Logarithms {
    float of_odds;
    float of_deviation;
  };

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const Between rows = rows_round(y);
    write(y, x, weigh(rows, x, cues_at(rows, y, x)));
  }

  [[nodiscard]] MENDFIELD_KERNEL Between rows_round(int y) const {
    return Between::of(y, cells_per_pixel, stretched.size.y / kStretchedRows);
  }

  [[nodiscard]] MENDFIELD_KERNEL Cues cues_at(const Between& rows, int y, int x) const {
    return Cues::of(scale, estimate(y, x), stddev(y, x), mixed(rows, kCoefficientCount, x));
  }

  [[nodiscard]] MENDFIELD_KERNEL Logarithms weigh(const Between& rows, int x, const Cues& cues) const {
    float coefficients[kCoefficientCount];
    for (int k = 0; k < kCoefficientCount; ++k) coefficients[k] = mixed(rows, k, x);
    return {Cues::bounded(cues.log_odds(coefficients), -15, 15),
            Cues::bounded(cues.log_deviation(coefficients), -30, 3)};
  }

  MENDFIELD_KERNEL void write(int y, int x, const Logarithms& logarithms) const {
    const float own = stddev(y, x);
    const int mask = doubted(y, x);
    risk(y, x) = same_bits<float>(same_bits<int>(1 / (1 + near_exp(-logarithms.of_odds))) & mask);
    if constexpr (kWidens) {
      const float honest = near_exp(logarithms.of_deviation) * scale.magnitude(estimate(y, x)) * scale.unit;
      widened(y, x) =
          larger(same_bits<float>(same_bits<int>(smaller(honest, largest_deviation)) & mask), own);
    }
  }

  /// All bits are set where the deviation is not 0.
  [[nodiscard]] MENDFIELD_KERNEL int doubted(int y, int x) const {
    return -static_cast<int>((same_bits<int>(stddev(y, x)) & 0x7FFFFFFF) != 0);
  }
  [[nodiscard]] MENDFIELD_KERNEL float mixed(const Between& rows, int k, int x) const {
    return rows.mix(stretched(rows.first * kStretchedRows + k, x),
                    stretched(rows.second * kStretchedRows + k, x));
  }

  Pixels<const float> stretched;
  float cells_per_pixel;
  LevelScale scale;
  Pixels<const float> estimate;
  Pixels<const float> stddev;
  Pixels<float> risk;
  Pixels<float> widened;
  float largest_deviation = 3e38F;
};

}  // namespace mendfield::depth::judging
