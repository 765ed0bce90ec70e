// The kernels that read a frame. Each is called with (y, x), on any device.
#pragma once

#include <cmath>

#include "compute/device_image.h"
#include "compute/pixels.h"
#include "compute/same_bits.h"
#include "linear/axis_table.h"

namespace mendfield::depth {

/// Of `to` pixels along an axis, the one under the centre of pixel i of `from`.
constexpr int under_centre(int i, int from, int to) {
  return from == to ? i : static_cast<int>((2 * std::int64_t{i} + 1) * to / (2 * std::int64_t{from}));
}
constexpr Offset under_centre(Offset pixel, Offset from, Offset to) {
  return {under_centre(pixel.y, from.y, to.y), under_centre(pixel.x, from.x, to.x)};
}

MENDFIELD_KERNEL bool is_known(float value) { return !std::isnan(value); }

/// Writes NaN unless a value lies strictly between `above` and `below`, and is none of the markers.
struct ReadDepth {
  DeviceImage given;
  float above;
  float below;
  Address<const float> markers;
  int marker_count;
  Pixels<float> values;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const float value = given(y, x);
    bool known = value > above && value < below;
    for (int i = 0; i < marker_count; ++i) known = known && value != markers[i];
    values(y, x) = known ? value : NAN;
  }
};

/// All but `values` are optional. `given` is at most `largest`, and a measurement is unknown where it is 0.
struct Weigh {
  Pixels<const float> given;
  float largest;
  float stated_noise;
  Pixels<float> values;
  Pixels<float> noise;
  Pixels<float> confidence;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const float weight = given ? given(y, x) : largest;
    if (weight == 0) values(y, x) = NAN;
    if (noise) noise(y, x) = stated_noise * std::sqrt(largest / weight);
    if (confidence) confidence(y, x) = weight / largest;
  }
};

/// Gives each pixel of `placed` the sample whose centre lies on it, if there is one.
struct PlacePoints {
  Pixels<const float> samples;
  float elsewhere;
  Pixels<float> placed;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const Offset sample = under_centre({y, x}, placed.size, samples.size);
    placed(y, x) =
        under_centre(sample, samples.size, placed.size) == Offset{y, x} ? samples(sample) : elsewhere;
  }
};

/// Kernels that sum up an image are called for each run of this many pixels of a row, and the host adds the
/// runs.
inline constexpr int kRunLength = 64;
constexpr int runs_in(int width) { return (width + kRunLength - 1) / kRunLength; }
constexpr int end_of_run(int run, int width) {
  return (run + 1) * kRunLength < width ? (run + 1) * kRunLength : width;
}

struct RunTally {
  float least;
  float most;
  std::int16_t known;
  std::int16_t joined;  ///< Measurements whose neighbours along both axes, on one side, are measured too.
};

struct TallyRun {
  static constexpr int kPixelsOfWork = kRunLength;

  Pixels<const float> values;
  Pixels<RunTally> runs;

  MENDFIELD_KERNEL void operator()(int y, int run) const {
    const int other_y = y > 0 ? y - 1 : values.size.y > 1 ? 1 : 0;
    const int first = run * kRunLength;
    const int end = end_of_run(run, values.size.x);
    // Compilers make SIMD code of the least whole number, but not of the least float.
    const int infinity = in_order(same_bits<int>(INFINITY));
    int least = infinity;
    int most = ~infinity;
    int known = 0;
    for (int x = first; x < end; ++x) {
      const int key = in_order(same_bits<int>(values(y, x)));
      const int mask = -static_cast<int>(is_known(values(y, x)));
      const int low = (key & mask) | (infinity & ~mask);
      const int high = (key & mask) | (~infinity & ~mask);
      least = low < least ? low : least;
      most = high > most ? high : most;
      known -= mask;
    }
    const auto is_joined = [&](int x, int beside) {
      return static_cast<int>(is_known(values(y, x) + 0 * values(y, beside) + 0 * values(other_y, x)));
    };
    int joined = first == 0 ? is_joined(0, 0) : 0;
    for (int x = first == 0 ? 1 : first; x < end; ++x) joined += is_joined(x, x - 1);
    runs(y, run) = {same_bits<float>(in_order(least)), same_bits<float>(in_order(most)),
                    static_cast<std::int16_t>(known), static_cast<std::int16_t>(joined)};
  }

  /// Turns a float's bits into a number that sorts as the float does, and back.
  MENDFIELD_KERNEL static int in_order(int bits) { return bits ^ (bits >> 31 & 0x7FFFFFFF); }
};

/// Of measured pixels, and then of holes.
struct BlackTally {
  int all[2];    // NOLINT(*-avoid-c-arrays): kernels index it
  int black[2];  // NOLINT(*-avoid-c-arrays)
};

/// Counts the photo's black pixels in every `row_step`-th row.
struct TallyBlack {
  static constexpr int kPixelsOfWork = kRunLength;

  Pixels<const float> values;
  DeviceImage photo;
  int row_step;
  Pixels<BlackTally> runs;

  MENDFIELD_KERNEL void operator()(int row, int run) const {
    const int y = row * row_step;
    const int channel_step = photo.channels < 3 ? 0 : 1;
    BlackTally tally{};
    for (int x = run * kRunLength; x < end_of_run(run, values.size.x); ++x) {
      const int is_hole = is_known(values(y, x)) ? 0 : 1;
      ++tally.all[is_hole];
      tally.black[is_hole] +=
          photo(y, x) + photo(y, x, channel_step) + photo(y, x, 2 * channel_step) == 0 ? 1 : 0;
    }
    runs(row, run) = tally;
  }
};

/// The values that a frame's measurements can plausibly have.
struct TameRange {
  float least_positive = 0;
  float most_magnitude = INFINITY;

  [[nodiscard]] constexpr bool holds(float value) const {
    return value <= most_magnitude && -value <= most_magnitude && !(value > 0 && value < least_positive);
  }
};

struct HideWild {
  Pixels<const float> values;
  TameRange tame;
  Pixels<float> rest;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    rest(y, x) = tame.holds(values(y, x)) ? values(y, x) : NAN;
  }
};

/// Writes RGB from 0 to 255, with each pixel's channels side by side.
struct ResizePhoto {
  DeviceImage photo;
  float to_255;
  linear::AxisTable down;
  linear::AxisTable across;
  Pixels<float> resized;

  MENDFIELD_KERNEL void operator()(int y, int x) const {
    const int channel_step = photo.channels < 3 ? 0 : 1;
    for (int channel = 0; channel < 3; ++channel) {
      float sum = 0;
      for (int j = 0; j < down.taps; ++j) {
        float row = 0;
        for (int i = 0; i < across.taps; ++i)
          row +=
              across.weight(x, i) * photo(down.firsts[y] + j, across.firsts[x] + i, channel * channel_step);
        sum += down.weight(y, j) * row;
      }
      resized(y, 3 * x + channel) = sum * to_255 > -255 ? sum * to_255 : -255;
    }
  }
};

}  // namespace mendfield::depth
