// The kernels between the fills of one estimate.
#pragma once

#include "depth/kernels/reading.h"

namespace mendfield::depth {

template <class T>
struct CopyPixels {
  Pixels<const T> from;
  Pixels<T> to;

  MENDFIELD_KERNEL void operator()(int y, int x) const { to(y, x) = from(y, x); }
};

/// Where a network's guess is unknown, a fill without it stands. The deviations and `wrong` are optional.
struct CoverGaps {
  Pixels<const float> guess;  ///< Of any size.
  Pixels<const float> plain;
  Pixels<const float> plain_stddev;
  Pixels<const std::uint8_t> plain_wrong;
  Pixels<float> depth;
  Pixels<float> stddev;
  Pixels<std::uint8_t> wrong;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    if (is_known(guess(under_centre({y, x}, depth.size, guess.size)))) return;
    depth(y, x) = plain(y, x);
    if (stddev) stddev(y, x) = plain_stddev(y, x);
    if (wrong) wrong(y, x) = plain_wrong(y, x);
  }
};

/// Multiplies or divides by a network's guess, as a share of its typical value. `to` may be `from`.
struct ScaleByGuess {
  Pixels<const float> from;
  Pixels<const float> guess;
  float typical;
  bool divides;
  Pixels<float> to;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    to(y, x) = from(y, x) * (divides ? typical / guess(y, x) : guess(y, x) / typical);
  }
};

/// Rejects the measurements that the model found wrong or never saw, unless they lie outside the region.
struct Reject {
  Pixels<const float> given;
  Pixels<const float> seen;
  Pixels<const std::uint8_t> wrong;
  DeviceImage region;  ///< Optional, and of the result's size.
  Pixels<float> kept;
  Pixels<float> believed;         ///< Those that are both kept and seen.
  Pixels<std::uint8_t> rejected;  ///< Of the depth map's own size, and cleared before.

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    bool rejects = is_known(given(y, x)) && (wrong(y, x) != 0 || !is_known(seen(y, x)));
    if (rejects && region.given()) {
      const Offset place = under_centre({y, x}, given.size, {region.height, region.width});
      rejects = region.operator()<double>(place.y, place.x) != 0;
    }
    kept(y, x) = rejects ? NAN : given(y, x);
    believed(y, x) = rejects ? NAN : seen(y, x);
    if (rejects) rejected(under_centre({y, x}, given.size, rejected.size)) = 1;
  }
};

/// Puts the coarse measurements back among the estimates for their holes, which get the stated noise.
struct MendCoarse {
  Pixels<const float> values;
  Pixels<const float> noise;  ///< Optional, with `mended_noise`.
  float stated_noise;
  Pixels<float> mended;
  Pixels<float> mended_noise;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const bool known = is_known(values(y, x));
    if (known) mended(y, x) = values(y, x);
    if (noise) mended_noise(y, x) = known ? noise(y, x) : stated_noise;
  }
};

/// Under a coarse pixel that was only estimated, its deviation adds to that of upsampling.
struct AddCoarseDeviation {
  Pixels<const float> values;
  Pixels<const float> coarse_stddev;
  Pixels<float> stddev;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const Offset coarse = under_centre({y, x}, stddev.size, values.size);
    if (!is_known(values(coarse))) stddev(y, x) = std::hypot(stddev(y, x), coarse_stddev(coarse));
  }
};

/// To at least `least`, and to at least `other` if that is given.
struct RaiseDeviation {
  float least;
  Pixels<const float> other;
  Pixels<float> stddev;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    stddev(y, x) = std::fmax(stddev(y, x), other ? std::fmax(other(y, x), least) : least);
  }
};

/// How flat the surface is at each coarse pixel, from 0 to 1, and its smoothed value.
struct MeasureBend {
  Pixels<const float> coarse;
  Pixels<float> smoothed;
  Pixels<float> flatness;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    // Second differences of up to this share of the distance count as flat, and those of twice as much do
    // not.
    constexpr float kFlatBend = 0.004F;
    constexpr float kNeighbourWeight = 1.0F / 16;
    const float own = coarse(y, x);
    smoothed(y, x) = own;
    flatness(y, x) = 1;
    if (!coarse.contains({y - 1, x - 1}) || !coarse.contains({y + 1, x + 1})) return;
    const float down = coarse(y - 1, x) + coarse(y + 1, x) - 2 * own;
    const float across = coarse(y, x - 1) + coarse(y, x + 1) - 2 * own;
    const float bend = std::fmax(std::fabs(down), std::fabs(across));
    const float flat = kFlatBend * own;
    smoothed(y, x) += kNeighbourWeight * (down + across);
    flatness(y, x) = bend < 2 * flat ? std::fmin(2 - bend / flat, 1.0F) : 0;
  }
};

/// A pixel is as flat as the least flat of the 3x3 round it. The outermost ones are not flat.
struct SpreadBend {
  Pixels<const float> own;
  Pixels<float> flatness;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    float least = own.contains({y - 1, x - 1}) && own.contains({y + 1, x + 1}) ? 1 : 0;
    for (int i = 0; least > 0 && i < 9; ++i) least = std::fmin(least, own(y + i / 3 - 1, x + i % 3 - 1));
    flatness(y, x) = least;
  }
};

struct Flatten {
  linear::AxisTable down;  ///< Both have two taps.
  linear::AxisTable across;
  Pixels<const float> smoothed;
  Pixels<const float> flatness;
  Pixels<float> upsampled;
  Pixels<float> stddev;  ///< Optional.

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const auto mixed = [](float from, float to, float share) { return from + share * (to - from); };
    const auto interpolate = [&](Pixels<const float> image) {
      const auto in_row = [&](int row) {
        return mixed(image(row, across.firsts[x]), image(row, across.firsts[x] + 1), across.weight(x, 1));
      };
      return mixed(in_row(down.firsts[y]), in_row(down.firsts[y] + 1), down.weight(y, 1));
    };
    const float share = interpolate(flatness);
    if (share == 0) return;
    const float move = share * (interpolate(smoothed) - upsampled(y, x));
    upsampled(y, x) += move;
    if (stddev) stddev(y, x) = std::hypot(stddev(y, x), move);
  }
};

}  // namespace mendfield::depth
