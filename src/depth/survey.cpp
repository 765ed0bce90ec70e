#include "depth/survey.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "depth/kernels/kernels.h"

namespace mendfield::depth {
namespace {

constexpr int kOctaves = 256;
/// Runs by the exponent of their least or largest magnitude.
using Histogram = std::array<int, kOctaves>;

int octave_of(float value) { return static_cast<int>(std::bit_cast<std::uint32_t>(std::abs(value)) >> 23U); }
float start_of(int octave) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(std::clamp(octave, 0, kOctaves - 1)) << 23U);
}

/// The octave in which the runs, counted from one end, first exceed `count`.
int octave_after(const Histogram& runs, int count, bool from_top) {
  int octave = from_top ? kOctaves - 1 : 0;
  for (int seen = runs.at(octave); seen <= count; seen += runs.at(octave)) octave += from_top ? -1 : 1;
  return octave;
}

/// From an octave of the frame's bulk outwards, the first that starts a gap of at least 8 times.
int first_gap(const Histogram& runs, int octave, int step) {
  const auto is_empty = [&](int at) { return at < 0 || at >= kOctaves || runs.at(at) == 0; };
  while (!is_empty(octave) || !is_empty(octave + step) || !is_empty(octave + 2 * step)) octave += step;
  return octave;
}

TameRange find_tame_range(const Histogram& lows, const Histogram& highs, int runs, bool has_near_end) {
  constexpr int kFewestRuns = 8;
  constexpr int kRunsPerWildOne = 200;
  constexpr int kAbsurdOctaves = 24;  // Beside such a value, float32 cannot tell the others from zero.
  if (runs < kFewestRuns) return {};
  const int few = 1 + runs / kRunsPerWildOne;
  const int typical = octave_after(lows, runs / 2, false);
  int top = first_gap(highs, octave_after(highs, few, true), 1);
  if (has_near_end) top = std::min(top, typical + kAbsurdOctaves);
  const int bottom = has_near_end ? first_gap(lows, octave_after(lows, few, false), -1) : 0;
  // A frame of nearly nothing but zeros has no scale to judge by.
  return {start_of(bottom), octave_after(highs, few, true) == 0 ? INFINITY : start_of(top + 1)};
}

}  // namespace

Survey Surveyor::run(Device device, Pixels<const float> values, DepthKind kind) {
  const Pixels<RunTally> queued = runs_.uninitialised(device, {values.size.y, runs_in(values.size.x)});
  for_pixels(device, queued.size, TallyRun{values, queued});
  const std::span tallies(&on_host<RunTally>(device, queued, host_runs_)(0, 0), queued.count());

  Survey survey{{0, INFINITY, -INFINITY}, INFINITY, -INFINITY, {}};
  ValueRange& range = survey.range;
  Histogram lows{};
  Histogram highs{};
  std::int64_t joined = 0;
  for (const RunTally& run : tallies) {
    if (run.known == 0) continue;
    range = {range.known + run.known, std::min(range.least, run.least), std::max(range.most, run.most)};
    joined += run.joined;
    ++lows.at(octave_of(run.least));
    ++highs.at(std::max(octave_of(run.least), octave_of(run.most)));
  }
  if (range.known == 0) return survey;
  survey.is_scattered = 2 * joined < range.known;

  // Only distances, which are positive, can be wildly small.
  const bool are_distances = kind == DepthKind::depth && range.least > 0;
  const int runs = std::reduce(lows.begin(), lows.end());
  survey.tame = find_tame_range(lows, highs, runs, are_distances);
  const TameRange usual{are_distances ? start_of(octave_after(lows, runs / 100, false) - 2) : 0,
                        start_of(octave_after(highs, runs / 100, true) + 3)};
  for (const RunTally& run : tallies) {
    for (const float value : {run.least, run.most}) {
      if (run.known == 0 || !usual.holds(value)) continue;
      survey.usual_least = std::min(survey.usual_least, value);
      survey.usual_most = std::max(survey.usual_most, value);
    }
  }
  return survey;
}

}  // namespace mendfield::depth
