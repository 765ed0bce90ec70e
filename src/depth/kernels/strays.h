// The kernels of strays.h.
#pragma once

#include "depth/kernels/reading.h"

namespace mendfield::depth {

/// Picks one measurement to stand for each square cell. A cell without one gets any of its pixels.
struct PickSamples {
  static constexpr int kPixelsOfWork = 8;

  Pixels<const float> values;
  int side;
  Pixels<Offset> samples;

  MENDFIELD_KERNEL void operator()(int row, int column) const {
    const Offset first = side * Offset{row, column};
    samples(row, column) = first;
    for (int y = first.y; y < first.y + side && y < values.size.y; ++y) {
      for (int x = first.x; x < first.x + side && x < values.size.x; ++x) {
        if (!is_known(values(y, x))) continue;
        samples(row, column) = {y, x};
        return;
      }
    }
  }
};

struct HideStrays {
  Pixels<const float> values;
  Pixels<const float> noise;  ///< Optional, as is the photo.
  DeviceImage photo;
  float white;
  float offset;  ///< Values are compared by their ratio once this is added.
  int side;
  Pixels<const Offset> samples;  ///< Not given if each cell is one pixel.
  Pixels<float> rest;

  /// A neighbour supports a measurement if it lies within this share of it, or within so many deviations.
  static constexpr float kTolerance = 0.1F;
  static constexpr float kDeviations = 6;
  static constexpr int kEnoughNeighbours = 12;
  static constexpr int kFewestNeighbours = 8;
  static constexpr int kMostRings = 4;
  /// As many neighbours may lie beyond it, since they may be strays too.
  static constexpr int kMostBeyond = 2;
  /// A thin thing has a colour of its own. So it takes this many neighbours within this distance in RGB,
  /// unless it is off by this factor.
  static constexpr int kFewestAlike = 2;
  static constexpr float kAlikeLevels = 40;
  static constexpr float kGrossFactor = 5;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const float value = values(y, x);
    rest(y, x) = is_known(value) && !is_supported_closely({y, x}) && is_stray({y, x}) ? NAN : value;
  }

  [[nodiscard]] MENDFIELD_KERNEL bool supports(Offset pixel, float other) const {
    const float gap = std::fabs(other - values(pixel));
    return gap <= kTolerance * (values(pixel) + offset) || (noise && gap <= kDeviations * noise(pixel));
  }

  [[nodiscard]] MENDFIELD_KERNEL bool is_supported_closely(Offset pixel) const {
    if (pixel.x > 0 && supports(pixel, values(pixel.y, pixel.x - 1))) return true;
    for (int i = 0; i < 9; ++i) {
      const Offset other = pixel + Offset{i / 3 - 1, i % 3 - 1};
      if (i != 4 && values.contains(other) && supports(pixel, values(other))) return true;
    }
    return false;
  }

  [[nodiscard]] MENDFIELD_KERNEL bool is_alike(Offset a, Offset b) const {
    float sum = 0;
    for (int c = 0; photo.given() && c < 3; ++c) {
      const int channel = photo.channels < 3 ? 0 : c;
      const float step = (photo(a.y, a.x, channel) - photo(b.y, b.x, channel)) * (255 / white);
      sum += step * step;
    }
    return sum < kAlikeLevels * kAlikeLevels;
  }

  /// Looks at the samples of ever wider rings of cells.
  [[nodiscard]] MENDFIELD_KERNEL bool is_stray(Offset pixel) const {
    const float own = values(pixel) + offset;
    const Offset centre{pixel.y / side, pixel.x / side};
    int above = 0;
    int below = 0;
    int alike = 0;
    bool gross = true;
    for (int ring = 0; ring <= kMostRings && above + below < kEnoughNeighbours; ++ring) {
      for (int dy = -ring; dy <= ring; ++dy) {
        for (int dx = -ring; dx <= ring; dx += dy == -ring || dy == ring ? 1 : 2 * ring) {
          const Offset cell = centre + Offset{dy, dx};
          if (!values.contains(side * cell)) continue;
          const Offset other = samples ? samples(cell) : cell;
          if (other == pixel || !is_known(values(other))) continue;
          if (supports(pixel, values(other))) return false;
          const float value = values(other) + offset;
          ++(value > own ? above : below);
          alike += is_alike(pixel, other) ? 1 : 0;
          gross = gross && (value > kGrossFactor * own || own > kGrossFactor * value);
        }
      }
    }
    return above + below >= kFewestNeighbours && (above <= kMostBeyond || below <= kMostBeyond) &&
           (gross || alike >= kFewestAlike);
  }
};

/// A LiDAR stands beside the camera, and sees past outlines that the camera does not. Such a point has much
/// nearer ones close by on two opposite sides.
struct HideSeenPast {
  Pixels<const float> values;  ///< Positive distances.
  Pixels<const float> noise;   ///< Optional.
  Pixels<float> rest;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    rest(y, x) = is_known(values(y, x)) && is_flanked({y, x}) ? NAN : values(y, x);
  }

  [[nodiscard]] MENDFIELD_KERNEL bool is_flanked(Offset pixel) const {
    constexpr int kReach = 3;
    constexpr float kNearerShare = 0.8F;
    const float limit = kNearerShare * values(pixel) - (noise ? HideStrays::kDeviations * noise(pixel) : 0);
    Offset nearer[(2 * kReach + 1) * (2 * kReach + 1)];  // NOLINT(*-avoid-c-arrays): kernels index it
    int count = 0;
    for (int dy = -kReach; dy <= kReach; ++dy) {
      for (int dx = -kReach; dx <= kReach; ++dx) {
        const Offset step{dy, dx};
        if (!values.contains(pixel + step) || !(values(pixel + step) < limit)) continue;
        for (int i = 0; i < count; ++i) {
          if (are_opposite(nearer[i], step)) return true;
        }
        nearer[count++] = step;
      }
    }
    return false;
  }

  /// The cosine of their angle is below -0.9.
  [[nodiscard]] MENDFIELD_KERNEL static bool are_opposite(Offset a, Offset b) {
    const int product = a.y * b.y + a.x * b.x;
    return product < 0 && 100 * product * product > 81 * (a.y * a.y + a.x * a.x) * (b.y * b.y + b.x * b.x);
  }
};

}  // namespace mendfield::depth
