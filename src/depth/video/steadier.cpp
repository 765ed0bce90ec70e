#include "depth/video/steadier.h"

#include <atomic>
#include <cmath>

#include "compute/aligned.h"
#include "compute/vectorise.h"
#include "depth/video/cell_grid.h"
#include "depth/video/kalman_step.h"

namespace mendfield::depth {
namespace {

// What makes the past doubtful, each as a standard deviation in shares of the depth.
constexpr float kWander = 0.0015F;   // For each frame.
constexpr float kPerLevel = 0.003F;  // For each level by which the photo has changed, past its noise.
constexpr float kPerUnrest = 0.8F;   // For each share by which the depths nearby change unevenly.
constexpr float kPerMoved = 0.3F;    // If everything nearby has changed its surface.

constexpr float kMoved = 0.1F;  // A larger change is another surface, not the same one nearer or farther.
constexpr float kDecay = 0.6F;  // Of a sample's weight, from one cell to the next.
constexpr float kRestlessShare =
    0.15F;                            // Beside an edge, so many depths change their surface by jitter alone.
constexpr float kChangedLevels = 20;  // The photo shows something else.
constexpr float kPhotoNoise = 5;      // Levels.
constexpr int kSamplesPerCell = 4;    // Along each side.

float squared(float value) { return value * value; }

/// A risk stays what it was while this frame's odds are within a factor of it. So one that wavers round the
/// limit does not make its pixel blink.
float steadied_risk(float past, float fresh) {
  constexpr float kPlay = 3;
  const auto with_odds_times = [fresh](float factor) { return factor * fresh / (1 + (factor - 1) * fresh); };
  return clamped(past, with_odds_times(1 / kPlay), with_odds_times(kPlay));
}

float relative_variance(float stddev, float depth) { return lesser(squared(stddev / depth), 1e4F); }

}  // namespace

inline Steadier::Belief Steadier::recall(float from_y, float from_x) const {
  const int height = past_.height();
  const int width = past_.width();
  if (std::isnan(from_y + from_x)) return {NAN, 0};
  // What comes into view is taken to go on as at the border.
  const float y = clamped(from_y, 0, height - 1);
  const float x = clamped(from_x, 0, width - 1);
  const int top = static_cast<int>(y);
  const int left = static_cast<int>(x);
  const float down = y - top;
  const float across = x - left;
  const float* upper = &past_(top, left);
  const float* lower = upper + (top + 1 < height ? width : 0);
  const int next = left + 1 < width ? 1 : 0;
  const int nearest_y = top + (down < 0.5F ? 0 : 1);
  const int nearest_x = left + (across < 0.5F ? 0 : 1);
  const float nearest = past_(nearest_y, nearest_x);
  const float above = upper[0] + across * (upper[next] - upper[0]);
  const float below = lower[0] + across * (lower[next] - lower[0]);
  const float spread = std::abs(upper[0] - lower[next]) + std::abs(upper[next] - lower[0]);
  return {spread < 2 * kOnSurface * nearest ? above + down * (below - above) : nearest,
          past_variance_(nearest_y, nearest_x)};
}

SceneMotion::Row Steadier::traced_row(int y, const HostMaps& result) {
  const SceneMotion::Row traced{scratch(kFromY), scratch(kFromX), scratch(kGain)};
  motion_.trace_row(y, {result.depth.row(y), static_cast<std::size_t>(result.depth.width())}, traced);
  return traced;
}

bool Steadier::compare_with_past(const HostMaps& result) {
  const int height = result.depth.height();
  const int width = result.depth.width();
  const int cell = motion_.flow().cell();
  const int stride = cell / kSamplesPerCell;
  for (Image<float>* grid : {&drift_, &unrest_, &weights_, &moved_})
    grid->assign(cell_count(height, cell), cell_count(width, cell));
  photo_change_.assign(cell_count(height, stride), cell_count(width, stride));
  sampled_change_.assign(photo_change_.height() + 2, photo_change_.width() + 2);

  struct Tally {
    int samples = 0, depths_kept = 0, photos_kept = 0;
  };
  const auto compare_row = [&](int line, Tally& tally) {
    const int y = std::min(line * stride + stride / 2, height - 1);
    const SceneMotion::Row from = traced_row(y, result);
    for (int i = 0; i < photo_change_.width(); ++i) {
      const int x = std::min(i * stride + stride / 2, width - 1);
      const float from_y = clamped(from.y[x], 0, height - 1);
      const float from_x = clamped(from.x[x], 0, width - 1);
      const float levels = had_photo_ ? motion_.flow().change(y, x, from_y, from_x) : 0;
      sampled_change_(line + 1, i + 1) = greater(levels - kPhotoNoise, 0);
      if (from_y != from.y[x] || from_x != from.x[x]) continue;
      const Belief past = recall(from_y, from_x);
      const float change = result.depth(y, x) / (past.depth * from.gain[x]) - 1;
      if (std::isnan(change)) continue;
      const float variance = relative_variance(result.stddev(y, x), result.depth(y, x)) + past.variance;
      if (variance < squared(kMoved)) {  // Mere guesses may differ much without a cut.
        ++tally.samples;
        tally.depths_kept += std::abs(change) < kMoved ? 1 : 0;
        tally.photos_kept += levels < kChangedLevels ? 1 : 0;
      }
      // Sure samples count most, and those that changed by several percent count less.
      const float sureness = 1 / (1 + variance * 1e4F);
      if (std::abs(change) > kMoved) {
        moved_(line / kSamplesPerCell, i / kSamplesPerCell) += sureness * sureness;
        continue;
      }
      const float weight = sureness / (1 + change * change * 1e3F);
      weights_(line / kSamplesPerCell, i / kSamplesPerCell) += weight;
      drift_(line / kSamplesPerCell, i / kSamplesPerCell) += weight * change;
      unrest_(line / kSamplesPerCell, i / kSamplesPerCell) += weight * change * change;
    }
  };
  std::atomic<int> samples = 0, depths_kept = 0, photos_kept = 0;
  parallel_ranges(photo_change_.height(), 2 * kSamplesPerCell, [&](std::int64_t begin, std::int64_t end) {
    Tally tally;
    for (int line = static_cast<int>(begin); line < end; ++line) compare_row(line, tally);
    samples += tally.samples;
    depths_kept += tally.depths_kept;
    photos_kept += tally.photos_kept;
  });

  spread_photo_change();
  average_cells();
  return 5 * std::min(depths_kept, photos_kept) >= 3 * samples;
}

/// The outline of a thing that moved lies between samples, so a strong change also counts for its neighbours.
void Steadier::spread_photo_change() {
  for (int y = 0; y < photo_change_.height(); ++y) {
    const float *above = sampled_change_.row(y), *own = sampled_change_.row(y + 1),
                *below = sampled_change_.row(y + 2);
    float* out = photo_change_.row(y);
    const int width = photo_change_.width();
    MENDFIELD_INDEPENDENT
    for (int x = 0; x < width; ++x) {
      const auto most = [x](const float* row) { return greater(row[x], greater(row[x + 1], row[x + 2])); };
      out[x] =
          greater(own[x + 1], greater(most(above), greater(most(own), most(below))) - kChangedLevels / 2);
    }
  }
}

void Steadier::average_cells() {
  for (Image<float>* grid : {&drift_, &unrest_, &weights_, &moved_}) blur_cells(*grid, kDecay);
  for (std::size_t i = 0; i < weights_.elements().size(); ++i) {
    const float weight = weights_.elements()[i] + 1e-12F;
    float& moved = moved_.elements()[i];
    float& drift = drift_.elements()[i];
    float& unrest = unrest_.elements()[i];
    moved /= moved + weight;
    drift /= weight;
    unrest = squared(kPerUnrest) * greater(unrest / weight - drift * drift, 0) + squared(kWander) +
             squared(kPerMoved * moved);
  }
}

inline void Steadier::remember_row(int y, const HostMaps& result) {
  const int width = result.depth.width();
  const float* depth = result.depth.row(y);
  const float* stddev = result.stddev.row(y);
  float* present = present_.row(y);
  float* variance = present_variance_.row(y);
  for (int x = 0; x < width; ++x) present[x] = depth[x] > 0 ? depth[x] : NAN;
  MENDFIELD_INDEPENDENT
  for (int x = 0; x < width; ++x) variance[x] = relative_variance(stddev[x], depth[x]);
}

void Steadier::update_row(int y, const HostMaps& result, Image<float>& risk) {
  const int width = result.depth.width();
  const std::uint8_t* filled = result.filled.row(y);
  int* columns = columns_.row(thread_index());
  int count = 0;
  for (int x = 0; x < width; ++x) {
    columns[count] = x;
    count += filled[x];
  }
  if (count == 0) return;

  const SceneMotion::Row from = traced_row(y, result);
  const int cell = motion_.flow().cell();
  float* drift = scratch(kDrift);
  float* unrest = scratch(kUnrest);
  float* moved = scratch(kMovedShare);
  float* motion = scratch(kMotion);
  spread_row(drift_, cell, y, width, drift);
  spread_row(unrest_, cell, y, width, unrest);
  spread_row(moved_, cell, y, width, moved);
  const float* photo_change = photo_change_.row(y * kSamplesPerCell / cell);
  const float samples_per_pixel = 1.0F * kSamplesPerCell / cell;
  const Beliefs past{scratch(kPast), scratch(kPastVariance)};
  const Beliefs fresh{scratch(kFresh), scratch(kFreshVariance)};
  float* depth = result.depth.row(y);
  float* present = present_.row(y);
  float* variance = present_variance_.row(y);
  for (int i = 0; i < count; ++i) {
    const int x = columns[i];
    const float levels = photo_change[static_cast<int>(x * samples_per_pixel)];
    const Belief recalled = recall(from.y[x], from.x[x]);
    past.depth[i] = recalled.depth * from.gain[x] * (1 + drift[x]);
    past.variance[i] =
        recalled.variance + unrest[x] + squared(kPerLevel * levels * (1 + levels / kChangedLevels));
    motion[i] = had_photo_ ? lesser(greater(levels / kChangedLevels, 3 * (moved[x] - kRestlessShare)), 1) : 1;
    // What is only continued from the border counts little, and gives way if this frame sees another surface.
    const bool is_new = lesser(lesser(from.x[x], width - 1 - from.x[x]),
                               lesser(from.y[x], past_.height() - 1 - from.y[x])) < -1;
    if (is_new) past.variance[i] = greater(past.variance[i], 3 * variance[x]);
    fresh.depth[i] = depth[x];
    fresh.variance[i] = variance[x];
    if (!risk.empty() && !past_risk_.empty() && !std::isnan(from.y[x] + from.x[x])) {
      const auto nearest = [](float place, int side) {
        return static_cast<int>(clamped(place + 0.5F, 0, side - 1));
      };
      risk(y, x) = steadied_risk(past_risk_(nearest(from.y[x], past_.height()), nearest(from.x[x], width)),
                                 risk(y, x));
    }
  }
  kalman_step(past, fresh, motion, count);
  for (int i = 0; i < count; ++i) {
    const int x = columns[i];
    depth[x] = fresh.depth[i];
    present[x] = depth[x] > 0 ? depth[x] : NAN;
    variance[x] = fresh.variance[i];
  }
}

bool Steadier::steady(const VideoFrame& frame, const HostMaps& result, Image<float>& risk) {
  const int height = result.depth.height();
  const int width = result.depth.width();
  const bool follows = std::exchange(has_past_, false) && past_.height() == height &&
                       past_.width() == width && had_photo_ == frame.color.given();
  had_photo_ = frame.color.given();
  motion_.push(frame, result.depth, follows);
  scratch_.assign(kRows * thread_count(), width + kMaxLanes);
  columns_.assign(thread_count(), width + 1);
  for (Image<float>* plane : {&present_, &present_variance_}) {
    if (plane->height() != height || plane->width() != width) plane->assign(height, width);
  }
  const bool continues = follows && compare_with_past(result);
  parallel_rows(height, width, [&](int y) {
    with_wide_vectors([&] { remember_row(y, result); });
    if (continues) update_row(y, result, risk);
  });
  std::swap(past_, present_);
  std::swap(past_variance_, present_variance_);
  past_risk_ = risk;
  has_past_ = true;
  return continues;
}

}  // namespace mendfield::depth
