// The kernels that describe a frame to the judge's network, cell by cell.
#pragma once

#include <cmath>

#include "compute/raster.h"
#include "depth/judge/frame.h"
#include "depth/judge/levels.h"

/// Before a short loop. GCC makes SIMD code of it only if it has not unrolled it first.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define MENDFIELD_KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define MENDFIELD_KEEP_LOOP
#endif

namespace mendfield::depth::judging {

/// The network's inputs. A mirrored frame has mirrored features. A "ray" runs from the cell along its row or
/// column to the next cell with a measurement.
enum Feature {
  kMeasuredShare,
  kHasMeasurement,
  kToNearest,
  kShorterSideRay,
  kLongerSideRay,
  kRayUp,
  kRayDown,
  // A hole whose rim lies at an end of the measured range hides what is beyond the sensor's reach.
  kEstimateToFarEnd,
  kEstimateToNearEnd,
  kNearestToFarEnd,
  kNearestToNearEnd,
  kRaysToFarEnd,
  kRaysToNearEnd,
  kRaysDisagree,
  kEstimatePastNearest,
  kRelief,
  kBend,
  kFall,
  kMeanDoubt,
  kMostDoubt,
  kBrightness,
  kTexture,
  kColourEdge,
  // A hole of another colour than its rim is another thing.
  kColourFromNearest,
  kBrighterThanNearest,
  kLeastColourFromRays,
  kMeanColourFromRays,
  kSpan,
  kHasPhoto,
  kIsNoisy,
  kCoarseness,
  kIsDisparity,
  kHasSmallCells,
  kFeatureCount
};

/// Each from 0 to 1.
struct Colour {
  float red = 0;
  float green = 0;
  float blue = 0;

  MENDFIELD_KERNEL void add(const Colour& other, float weight) {
    red += weight * other.red;
    green += weight * other.green;
    blue += weight * other.blue;
  }
  [[nodiscard]] MENDFIELD_KERNEL Colour times(float factor) const {
    return {factor * red, factor * green, factor * blue};
  }
  [[nodiscard]] MENDFIELD_KERNEL float grey() const { return (red + green + blue) * (1.0F / 3); }
  [[nodiscard]] MENDFIELD_KERNEL float distance(const Colour& other) const {
    return std::fabs(red - other.red) + std::fabs(green - other.green) + std::fabs(blue - other.blue);
  }
};

/// A square of pixels, summed up.
struct Cell {
  float measured_share;
  float nearest, farthest;  ///< The levels of its measurements, or of its estimate if it has none.
  float level;              ///< Of its mean estimate.
  float relief;             ///< The span of the estimates, and the deviations, over the mean estimate.
  float mean_doubt, most_doubt;
  float texture;
  /// Where it has pixels of only one sort, these are the same.
  Colour measured_colour, missing_colour;
};

/// Of values that come four at a time, so that a CPU takes them as one vector. Only the sum heeds NaN.
class Tally {
 public:
  template <class Value>
  MENDFIELD_KERNEL void add(const Value& value_at) {
    MENDFIELD_KEEP_LOOP
    for (int j = 0; j < 4; ++j) {
      const float value = value_at(j);
      sums_[j] += value;
      counts_[j] += std::isnan(value) ? 0 : 1;
      least_[j] = smaller(value, least_[j]);
      most_[j] = larger(value, most_[j]);
    }
  }

  [[nodiscard]] MENDFIELD_KERNEL float sum() const { return sums_[0] + sums_[1] + (sums_[2] + sums_[3]); }
  [[nodiscard]] MENDFIELD_KERNEL int count() const {
    return counts_[0] + counts_[1] + counts_[2] + counts_[3];
  }
  [[nodiscard]] MENDFIELD_KERNEL float least() const {
    return smaller(smaller(least_[0], least_[1]), smaller(least_[2], least_[3]));
  }
  [[nodiscard]] MENDFIELD_KERNEL float most() const {
    return larger(larger(most_[0], most_[1]), larger(most_[2], most_[3]));
  }

 private:
  float sums_[4] = {};
  int counts_[4] = {};
  float least_[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
  float most_[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
};

/// Reads every measurement, and the rest at 4 x 4 pixels of each cell.
struct SumUpCells {
  static constexpr int kPixelsOfWork = 32;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const Offset corner = side * Offset{y, x};
    // In the usual case, the compiler sees that the samples lie side by side.
    if (side == 4 && frame.measured.size == frame.estimate.size &&
        frame.estimate.contains(corner + Offset{3, 3})) {
      const Offset places[4] = {corner, corner + Offset{1, 1}, corner + Offset{2, 2}, corner + Offset{3, 3}};
      cells(y, x) = sum_up(places, places[0], places[3]);
      return;
    }
    const auto inside = [&](int step) {
      return Offset{below(corner.y + step, frame.estimate.size.y),
                    below(corner.x + step, frame.estimate.size.x)};
    };
    Offset places[4];
    for (int i = 0; i < 4; ++i) places[i] = inside((2 * i + 1) * side / 8);
    cells(y, x) = sum_up(places, covering(corner), covering(inside(side - 1)));
  }

  /// `first` and `last` are the corners of the cell's measurements.
  [[nodiscard]] MENDFIELD_KERNEL Cell sum_up(const Offset* places, Offset first, Offset last) const {
    Cell cell{};
    sample_estimates(places, cell);
    scan_measurements(first, last, cell);
    if (frame.photo.given()) sample_photo(places, cell);
    return cell;
  }

  /// `places` holds the four rows and the four columns.
  MENDFIELD_KERNEL void sample_estimates(const Offset* places, Cell& cell) const {
    Tally values, doubts;
    for (int i = 0; i < 4; ++i) {
      float value[4], doubt[4];
      for (int j = 0; j < 4; ++j) {
        value[j] = frame.estimate(places[i].y, places[j].x);
        doubt[j] = stddev(places[i].y, places[j].x);
      }
      values.add([&](int j) { return scale.magnitude(value[j]); });
      doubts.add([&](int j) { return smaller(doubt[j] * scale.gain, scale.ceiling); });
    }
    const float per_mean = 16 / values.sum();
    cell.level = scale.level_of_magnitude(values.sum() / 16);
    cell.relief = (values.most() - values.least()) * per_mean;
    cell.mean_doubt = doubts.sum() / 16 * per_mean;
    cell.most_doubt = doubts.most() * per_mean;
  }

  /// After `scan_measurements`.
  MENDFIELD_KERNEL void sample_photo(const Offset* places, Cell& cell) const {
    const bool is_mixed = cell.measured_share > 0 && cell.measured_share < 1;
    float measured = 0, darkest = INFINITY, brightest = 0;
    Colour all, measured_sum;
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 4; ++j) {
        const Offset p{places[i].y, places[j].x};
        const Colour colour = colour_at(p);
        all.add(colour, 1);
        darkest = smaller(darkest, colour.green);
        brightest = larger(brightest, colour.green);
        if (!is_mixed || std::isnan(frame.measured(covering(p)))) continue;
        measured += 1;
        measured_sum.add(colour, 1);
      }
    }
    cell.texture = larger(brightest - darkest, 0) / frame.white;
    cell.measured_colour = cell.missing_colour = all.times(1 / (16 * frame.white));
    if (measured == 0 || measured == 16) return;
    all.add(measured_sum, -1);
    cell.measured_colour = measured_sum.times(1 / (measured * frame.white));
    cell.missing_colour = all.times(1 / ((16 - measured) * frame.white));
  }

  MENDFIELD_KERNEL void scan_measurements(Offset first, Offset last, Cell& cell) const {
    Tally values;
    for (int y = first.y; y <= last.y; ++y) {
      int x = first.x;
      for (; x + 3 <= last.x; x += 4) values.add([&](int j) { return frame.measured(y, x + j); });
      if (x <= last.x) values.add([&](int j) { return x + j <= last.x ? frame.measured(y, x + j) : NAN; });
    }
    const int count = values.count();
    const float least = values.least();
    const float most = values.most();
    cell.measured_share =
        static_cast<float>(count) / static_cast<float>((last.y - first.y + 1) * (last.x - first.x + 1));
    cell.nearest = count == 0 ? cell.level : scale.level(scale.sign > 0 ? least : most);
    cell.farthest = count == 0 ? cell.level : scale.level(scale.sign > 0 ? most : least);
  }

  [[nodiscard]] MENDFIELD_KERNEL Colour colour_at(Offset p) const {
    const int step = frame.photo.channels < 3 ? 0 : 1;
    if (frame.photo.type == ElementType::uint8) {  // One test in place of three.
      const std::byte* red = &frame.photo.data[p.y * frame.photo.row_stride + p.x * frame.photo.pixel_stride];
      const std::ptrdiff_t next = step * frame.photo.channel_stride;
      return {static_cast<float>(red[0]), static_cast<float>(red[next]), static_cast<float>(red[2 * next])};
    }
    return {frame.photo(p.y, p.x, 0), frame.photo(p.y, p.x, step), frame.photo(p.y, p.x, 2 * step)};
  }
  /// The measured pixel that covers a pixel of the estimate.
  [[nodiscard]] MENDFIELD_KERNEL Offset covering(Offset p) const {
    const Offset fine = frame.estimate.size;
    const Offset coarse = frame.measured.size;
    if (fine == coarse) return p;
    return {static_cast<int>((2LL * p.y + 1) * coarse.y / (2LL * fine.y)),
            static_cast<int>((2LL * p.x + 1) * coarse.x / (2LL * fine.x))};
  }
  MENDFIELD_KERNEL static int below(int i, int count) { return i < count ? i : count - 1; }

  JudgedFrame frame;
  Pixels<const float> stddev;
  LevelScale scale;
  int side;
  Pixels<Cell> cells;
};

/// Up, down, left and right.
MENDFIELD_KERNEL Offset ray_step(int ray) {
  return ray < 2 ? Offset{2 * ray - 1, 0} : Offset{0, 2 * ray - 5};
}

/// The length of each cell's rays, or kEndless. Its "pixels" are a ray's number and a row or column.
struct CastRays {
  static constexpr int kEndless = 256;

  MENDFIELD_KERNEL void operator()(int ray, int line) const {
    const Offset step = ray_step(ray);
    Offset p = ray < 2 ? Offset{ray == 0 ? 0 : cells.size.y - 1, line}
                       : Offset{line, ray == 2 ? 0 : cells.size.x - 1};
    for (int length = kEndless; cells.contains(p); p = p - step) {
      lengths(ray * cells.size.y + p.y, p.x) = length;
      length = cells(p).measured_share > 0 ? 1 : length < kEndless ? length + 1 : kEndless;
    }
  }

  Pixels<const Cell> cells;
  Pixels<int> lengths;  ///< Those of the four rays, one below the other.
};

struct DescribeCells {
  static constexpr int kPixelsOfWork = 32;
  /// A cell looks this many columns to either side for its nearest measurement.
  static constexpr int kSearchReach = 32;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const Offset p{y, x};
    const Cell& cell = cells(p);
    put(p, kMeasuredShare, 2 * cell.measured_share - 1);
    put(p, kHasMeasurement, cell.measured_share > 0 ? 1 : -1);
    put(p, kEstimateToFarEnd, level_gap(scale.farthest - cell.level) - 1);
    put(p, kEstimateToNearEnd, level_gap(cell.level - scale.nearest) - 1);
    put(p, kRelief, level_gap(cell.relief));
    put(p, kMeanDoubt, level_gap(2 * cell.mean_doubt) - 0.5F);
    put(p, kMostDoubt, level_gap(2 * cell.most_doubt) - 0.5F);
    put(p, kBrightness, has_photo ? colour_gap(within(cell.missing_colour.grey(), 0, 1)) * 2 - 2.5F : 0);
    put(p, kTexture, colour_gap(cell.texture));
    put(p, kSpan, level_gap(scale.farthest - scale.nearest) - 1.5F);
    put(p, kHasPhoto, has_photo ? 0 : -1);
    put(p, kIsNoisy, noisy ? 1 : 0);
    put(p, kCoarseness, coarseness);
    put(p, kIsDisparity, scale.sign < 0 ? 1 : 0);
    put(p, kHasSmallCells, has_small_cells ? 1 : 0);
    compare_with_neighbours(p);
    compare_with_measurements(p);
  }

  MENDFIELD_KERNEL void compare_with_neighbours(Offset p) const {
    const Cell& cell = cells(p);
    float rise[4];
    float edge = 0;
    for (int ray = 0; ray < 4; ++ray) {
      const Cell& other = cells.contains(p + ray_step(ray)) ? cells(p + ray_step(ray)) : cell;
      rise[ray] = other.level - cell.level;
      edge = larger(edge, cell.missing_colour.distance(other.missing_colour));
    }
    put(p, kBend, level_gap(2 * (std::fabs(rise[0] + rise[1]) + std::fabs(rise[2] + rise[3]))));
    put(p, kFall, level_gap(rise[0] - rise[1]));
    put(p, kColourEdge, colour_gap(edge));
  }

  MENDFIELD_KERNEL void compare_with_measurements(Offset p) const {
    const Cell& cell = cells(p);
    int square = 0;
    const Cell& nearest = cells(find_nearest(p, square));
    put(p, kToNearest, rough_log2(static_cast<float>(1 + square)) / 4);
    put(p, kNearestToFarEnd, level_gap(scale.farthest - nearest.farthest) - 1);
    put(p, kNearestToNearEnd, level_gap(nearest.nearest - scale.nearest) - 1);
    put(p, kEstimatePastNearest, level_gap(cell.level - (nearest.nearest + nearest.farthest) / 2));
    const float from_nearest = cell.missing_colour.distance(nearest.measured_colour);
    put(p, kColourFromNearest, colour_gap(from_nearest));
    put(p, kBrighterThanNearest, colour_gap(cell.missing_colour.grey() - nearest.measured_colour.grey()));

    float near_end = nearest.nearest, far_end = nearest.farthest;
    float least_colour = INFINITY, colour_sum = 0, hits = 0;
    float lengths[4];
    for (int ray = 0; ray < 4; ++ray) {
      const int length = ray_length(ray, p);
      lengths[ray] = rough_log2(static_cast<float>(length)) / 4;
      if (length == CastRays::kEndless) continue;
      const Cell& hit = cells(p + length * ray_step(ray));
      const float distance = cell.missing_colour.distance(hit.measured_colour);
      near_end = smaller(near_end, hit.nearest);
      far_end = larger(far_end, hit.farthest);
      least_colour = smaller(least_colour, distance);
      colour_sum += distance;
      hits += 1;
    }
    put(p, kRayUp, lengths[0]);
    put(p, kRayDown, lengths[1]);
    put(p, kShorterSideRay, smaller(lengths[2], lengths[3]));
    put(p, kLongerSideRay, larger(lengths[2], lengths[3]));
    put(p, kRaysToFarEnd, level_gap(scale.farthest - far_end) - 1);
    put(p, kRaysToNearEnd, level_gap(near_end - scale.nearest) - 1);
    put(p, kRaysDisagree, level_gap(far_end - near_end) - 0.5F);
    put(p, kLeastColourFromRays, colour_gap(hits > 0 ? least_colour : from_nearest));
    put(p, kMeanColourFromRays, colour_gap(hits > 0 ? colour_sum / hits : from_nearest));
  }

  /// The nearest cell with a measurement, and the square of its distance. With none in reach, it is `p`.
  MENDFIELD_KERNEL Offset find_nearest(Offset p, int& square) const {
    Offset best = p;
    square = 4 * kSearchReach * kSearchReach;
    for (int across = 0; across <= kSearchReach && across * across < square; ++across) {
      for (int x = p.x - across; x <= p.x + across; x += across == 0 ? 1 : 2 * across) {
        if (x < 0 || x >= cells.size.x) continue;
        const int up = ray_length(0, {p.y, x});
        const int down = ray_length(1, {p.y, x});
        const int step = cells(p.y, x).measured_share > 0 ? 0 : up < down ? -up : down;
        if (across * across + step * step >= square) continue;
        square = across * across + step * step;
        best = {p.y + step, x};
      }
    }
    return best;
  }

  [[nodiscard]] MENDFIELD_KERNEL int ray_length(int ray, Offset p) const {
    return rays(ray * cells.size.y + p.y, p.x);
  }
  /// Linear up to a knee, and logarithmic beyond.
  MENDFIELD_KERNEL static float squashed(float per_knee) {
    return std::copysign(rough_log2(smaller(1 + std::fabs(per_knee), 4096)), per_knee);
  }
  MENDFIELD_KERNEL static float level_gap(float levels) { return squashed(levels * 100) * (1.0F / 3); }
  MENDFIELD_KERNEL static float colour_gap(float distance) { return squashed(distance * 30) * (1.0F / 3); }
  MENDFIELD_KERNEL void put(Offset p, Feature feature, float value) const {
    features.first[features.index(feature, 0, p.y, p.x)] = value;
  }

  Pixels<const Cell> cells;
  Pixels<const int> rays;
  LevelScale scale;
  bool has_photo;
  bool noisy;
  bool has_small_cells;
  float coarseness;
  PlaneView features;
};

}  // namespace mendfield::depth::judging
