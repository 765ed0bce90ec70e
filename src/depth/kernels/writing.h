// The kernels that decide what the user gets.
#pragma once

#include "depth/kernels/reading.h"

namespace mendfield::depth {

struct SetPixels {
  float value;
  Pixels<float> pixels;

  MENDFIELD_KERNEL void operator()(int y, int x) const { pixels(y, x) = value; }
};

/// 1 at the pixels that are to get an estimate.
struct MarkWanted {
  Pixels<const float> exact;  ///< The measurements that stand as they are. Optional, as is the next.
  Pixels<const std::uint8_t> allowed;
  Pixels<std::uint8_t> wanted;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    wanted(y, x) = (!exact || !is_known(exact(y, x))) && (!allowed || allowed(y, x) != 0) ? 1 : 0;
  }
};

/// In `filled`, between the next two kernels: a pixel that was wanted, and stays unknown for its risk.
inline constexpr std::uint8_t kWithheld = 2;

/// Leaves the estimates that are wanted and safe, and puts the measurement or NaN in place of the others.
struct WriteResult {
  Pixels<const float> given;  ///< The depth map at its own size, with NaN where it is unknown.
  /// The same as the user gave it, if its +inf means that nothing is in range.
  DeviceImage with_infinities;
  Pixels<const float> kept;   ///< The measurements that stand, unless they are coarse.
  Pixels<const float> noise;  ///< Optional, as are the deviations and the risk.
  /// A measurement that a repair keeps may still be wrong, and the model has said how far.
  bool kept_are_judged;
  bool widens;
  float max_risk;
  Pixels<const float> estimated_stddev;
  Pixels<float> depth;
  Pixels<float> stddev;
  Pixels<float> risk;
  Pixels<std::uint8_t> filled;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    float deviation = stddev ? estimated_stddev(y, x) : 0;
    if (filled(y, x) == 0) {
      const float value = depth(y, x) = kept ? kept(y, x) : NAN;
      if (!is_known(value)) {
        deviation = NAN;
      } else if (!kept_are_judged) {
        deviation = noise ? noise(y, x) : 0;
        if (risk && !noise) risk(y, x) = 0;
      }
    } else if (risk) {
      if (with_infinities.given() && is_open(place_of(y, x))) {
        risk(y, x) = 1;
        if (widens) deviation = std::fmax(deviation, std::fabs(depth(y, x)));
      }
      if (risk(y, x) > max_risk && !is_known(given(place_of(y, x)))) {
        filled(y, x) = kWithheld;
        depth(y, x) = deviation = NAN;
      }
    }
    if (stddev) stddev(y, x) = deviation;
  }

  [[nodiscard]] MENDFIELD_KERNEL Offset place_of(int y, int x) const {
    return under_centre({y, x}, depth.size, given.size);
  }

  /// Whether the pixel is part of 3x3 that are all +inf. Thinner ones are a sensor's dropouts, and no
  /// opening.
  [[nodiscard]] MENDFIELD_KERNEL bool is_open(Offset pixel) const {
    const auto is_infinite = [&](Offset p) {
      return !given.contains(p) || with_infinities(p.y, p.x) == INFINITY;
    };
    if (!is_infinite(pixel)) return false;
    for (int block = 0; block < 9; ++block) {
      const Offset centre = pixel + Offset{block / 3 - 1, block % 3 - 1};
      bool all = given.contains(centre);
      for (int i = 0; all && i < 9; ++i) all = is_infinite(centre + Offset{i / 3 - 1, i % 3 - 1});
      if (all) return true;
    }
    return false;
  }
};

struct FilledTally {
  int filled;
  int withheld;
};

/// Counts a run's pixels of either kind, and leaves only 0 and 1.
struct TallyFilled {
  static constexpr int kPixelsOfWork = 8;

  Pixels<std::uint8_t> filled;
  Pixels<FilledTally> runs;

  MENDFIELD_KERNEL void operator()(int y, int run) const {
    FilledTally tally{};
    const Address<std::uint8_t> row = filled.first + y * filled.pitch;
    const int end = end_of_run(run, filled.size.x);
    for (int x = run * kRunLength; x < end; ++x) {
      tally.filled += row[x] & 1;
      tally.withheld += row[x] / kWithheld;
      row[x] &= 1U;
    }
    runs(y, run) = tally;
  }
};

}  // namespace mendfield::depth
