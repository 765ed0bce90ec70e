#include "labels/placement.h"

#include <cmath>

#include "labels/cell_array.h"

namespace mendfield::labels {
namespace {

constexpr std::array<const char*, 3> kPaddingNames = {"none", "end", "centre"};

/// The photo is judged at about 180 pixels a side, but no finer than half a cell.
int shrink_for_judging(const PointGrid& photo, double cell) {
  return static_cast<int>(
      std::lround(std::max({1.0, std::max(photo.height, photo.width) / 180.0, cell / 2})));
}

}  // namespace

Placement Placement::over_photo(const PointGrid& given, const PointGrid& photo, Padding padding) {
  const std::array stretch = {static_cast<double>(photo.height) / given.height,
                              static_cast<double>(photo.width) / given.width};
  if (padding == Padding::none) return {.cell = stretch};
  const double side = std::max(stretch[0], stretch[1]);
  const double share_before = padding == Padding::centre ? 0.5 : 0;
  return {{share_before * (photo.height - side * given.height),
           share_before * (photo.width - side * given.width)},
          {side, side}};
}

Placement Placement::in_box(const PointGrid& given, const MaskBox& box) {
  const auto [left, top, right, bottom] = box;
  return {{top, left}, {(bottom - top) / given.height, (right - left) / given.width}};
}

PaddingJudge::PaddingJudge(const GuideReader& guide, const PointGrid& given)
    : given_(given),
      photo_{guide.view().height, guide.view().width},
      placements_{Placement::over_photo(given, photo_, Padding::none),
                  Placement::over_photo(given, photo_, Padding::end),
                  Placement::over_photo(given, photo_, Padding::centre)},
      shrink_(shrink_for_judging(photo_, placements_[1].cell[0])) {
  const Image<float> corner = guide.read({{}, {1, 1, 1}}).values;
  if (corner.empty()) return;
  small_guide_ = cell_means(photo_, {1, shrink_, shrink_}, corner.channels(), [&](int row, float* sums) {
                   const Image<float> values = guide.read(GridBox::of_row(photo_, row)).values;
                   for (const float value : values.elements()) *sums++ += value;
                 }).values;
}

void PaddingJudge::add_borders(const Image<std::int32_t>& labels, int top, int left) {
  for (int y = 0; y < labels.height(); ++y) {
    for (int x = 0; x < labels.width(); ++x) {
      const std::int32_t label = labels(y, x);
      if (y > 0 && labels(y - 1, x) != label)
        add_step({top + y + 0.0, left + x + 0.5}, 0, labels(y - 1, x), label);
      if (x > 0 && labels(y, x - 1) != label)
        add_step({top + y + 0.5, left + x + 0.0}, 1, labels(y, x - 1), label);
    }
  }
}

void PaddingJudge::add_step(std::array<double, 2> point, int axis, std::int32_t before, std::int32_t after) {
  // In pixels of the small guide.
  constexpr int kBlock = 8;
  constexpr int kReach = 3;
  const double cell = placements_[1].cell[0];
  const auto block = [&](int along) {
    return static_cast<std::int32_t>(point[along] * cell / shrink_ / kBlock);
  };
  Stretch& stretch = stretches_[{block(0), block(1), std::min(before, after), std::max(before, after)}];
  ++stretch.steps;
  if (small_guide_.empty()) return;
  const std::array sides = {photo_.height, photo_.width};
  const double slack = 1.5 * cell;
  for (std::size_t choice = 0; choice < kChoices; ++choice) {
    Sighting& sighting = stretch.under[choice];
    const std::array at = {placements_[choice].to_photo(0, point[0]),
                           placements_[choice].to_photo(1, point[1])};
    const auto beyond = [&](int along) { return std::max(-at[along], at[along] - sides[along]); };
    sighting.on_rim += static_cast<int>(std::abs(beyond(axis)) < slack);
    sighting.outside += static_cast<int>(std::max(beyond(0), beyond(1)) > slack);
    const auto beside = [&](int step) {
      const auto index = [&](int along, int count) {
        return static_cast<int>(
            std::clamp(at[along] / shrink_ + (along == axis ? step : 0), 0.0, count - 1.0));
      };
      return &small_guide_(index(0, small_guide_.height()), index(1, small_guide_.width()));
    };
    for (int step = 1; step <= kReach; ++step) {
      const float* higher = beside(after > before ? step : -step);
      const float* lower = beside(after > before ? -step : step);
      for (int c = 0; c < small_guide_.channels(); ++c) sighting.rise[c] += (higher[c] - lower[c]) / kReach;
    }
  }
}

/// A stretch's fit is log(|mean rise| + floor). Texture cancels in that mean, and a true edge does not. The
/// stretches count as independent, each with a standard deviation of 1.
double PaddingJudge::lead(std::size_t one, std::size_t other) const {
  constexpr double kFaintestEdge = 0.02;  // As a share of the guide's range.
  double sum = 0;
  double variance = 0;
  for (const auto& entry : stretches_) {
    const Stretch& stretch = entry.second;
    const double steps = stretch.steps;
    const auto fit = [&](const Sighting& sighting) {
      double squares = 0;
      for (const double rise : sighting.rise) squares += rise * rise;
      return (steps - sighting.outside) * std::log1p(std::sqrt(squares) / steps / kFaintestEdge);
    };
    variance += steps * steps;
    if (2 * std::max(stretch.under[one].on_rim, stretch.under[other].on_rim) <= stretch.steps)
      sum += fit(stretch.under[one]) - fit(stretch.under[other]);
  }
  return sum / std::sqrt(variance);
}

Padding PaddingJudge::decide(Job& job) const {
  constexpr double kClearLead = 1.1;
  if (stretches_.empty()) return Padding::none;  // With no border, every choice gives the same.
  for (std::size_t choice = 0; choice < kChoices; ++choice) {
    if (std::min(lead(choice, (choice + 1) % kChoices), lead(choice, (choice + 2) % kChoices)) < kClearLead)
      continue;
    job.assume("The aspect ratios differ, and the photo's edges show that the padding is '{}'.",
               kPaddingNames[choice]);
    return static_cast<Padding>(choice);
  }
  refuse(
      "the scores are {}x{} pixels and the photo is {}x{}, and its edges do not show how they fit; set "
      "padding "
      "(--padding) to 'end' if the photo was padded below or on the right, as for SAM, to 'centre' if on two "
      "sides, as for YOLO, or to 'none' if it was stretched",
      given_.width, given_.height, photo_.width, photo_.height);
}

}  // namespace mendfield::labels
