#include "shape/scale_trials.h"

#include <numeric>

namespace mendfield::shape {
namespace {

constexpr int kTrials = 10;

/// Squares on the borders near the group, of which at least half is known.
std::vector<Rect> draw_trial_holes(const Canvas& canvas, const HoleGroup& group, Random& random) {
  constexpr int kLeastSide = 6;
  const int side = std::min(std::max(group.width, kLeastSide), std::max(canvas.height(), canvas.width()) / 2);
  const Rect area = Rect::round(group.pixels).grown(std::max(2 * side, kCropSide)).within(bounds_of(canvas));
  std::vector<Pixel> borders;
  for (int y = area.top + 1; y < area.bottom(); ++y) {
    for (int x = area.left + 1; x < area.right(); ++x) {
      const auto differs = [&](std::uint8_t other) { return other != kUnknown && other != canvas(y, x); };
      if (canvas(y, x) != kUnknown && (differs(canvas(y - 1, x)) || differs(canvas(y, x - 1))))
        borders.push_back({y, x});
    }
  }
  std::vector<Rect> holes;
  for (int tries = 0; tries < 10 * kTrials && std::ssize(holes) < kTrials && !borders.empty(); ++tries) {
    const Pixel centre = borders[random.below(static_cast<int>(borders.size()))];
    const auto start = [&](int at, int length) {
      return std::clamp(at - side / 4 - random.below(side / 2 + 1), 0, std::max(length - side, 0));
    };
    const Rect hole =
        Rect{start(centre.y, canvas.height()), start(centre.x, canvas.width()), side, side}.within(
            bounds_of(canvas));
    const Canvas hidden = part_of(canvas, hole);
    if (2 * std::ranges::count(hidden.elements(), kUnknown) <= std::ssize(hidden.elements()))
      holes.push_back(hole);
  }
  return holes;
}

/// Adds the share of the hole's known pixels that each scale gets wrong.
void add_errors(const Filler& filler, const Canvas& canvas, const Rect& hole, std::span<const double> scales,
                std::span<double> errors) {
  const Rect area =
      hole.grown(static_cast<int>(kContext * std::ranges::max(scales))).within(bounds_of(canvas));
  Canvas trial = part_of(canvas, area);
  HoleGroup hidden = {{}, std::max(hole.height, hole.width)};
  for (int y = hole.top - area.top; y < hole.bottom() - area.top; ++y) {
    for (int x = hole.left - area.left; x < hole.right() - area.left; ++x) {
      if (std::exchange(trial(y, x), kUnknown) != kUnknown) hidden.pixels.push_back({y, x});
    }
  }
  if (!has_known_pixel(trial)) return;
  const NearestKnown nearest(trial, unknown_pixels(trial));
  for (std::size_t k = 0; k < scales.size(); ++k) {
    const Beliefs beliefs = fill_at_scale(filler, trial, nearest, hidden, scales[k]);
    for (int i = 0; const auto [y, x] : hidden.pixels) {
      if (most_probable_class(beliefs, i++) != canvas(area.top + y, area.left + x))
        errors[k] += 1.0 / beliefs.height();
    }
  }
}

}  // namespace

std::vector<double> scales_to_try(const ShapeModel& model, const Canvas& canvas, const HoleGroup& group) {
  constexpr double kStep = 1.5;
  const double width = group.width;
  std::vector<double> wished;
  if (!model.general) {
    const std::optional<double> thickness = thickness_of(canvas);
    const bool familiar = !thickness || model.thickness.holds(*thickness);
    if (familiar && width <= kMaxPieceSide) return {};
    const double likely = familiar ? 1 : *thickness / model.thickness.usual;
    wished = {likely, likely / kStep, likely * kStep};
  }
  // The wider a hole is in the copy, the less of its surroundings the network sees.
  for (const double width_in_copy : {40, 27}) wished.push_back(std::max(width / width_in_copy, 1.0));
  wished.push_back(1);

  // An enlarged copy stays small.
  constexpr double kMostEnlargedPixels = 1 << 20;
  const Rect box = Rect::round(group.pixels);
  const double least =
      std::clamp(std::sqrt(1.0 * box.height * box.width / kMostEnlargedPixels), kLeastShapeScale, 1.0);
  std::vector<double> scales;
  for (double scale : wished) {
    scale = std::clamp(scale, least, std::max(kMostShapeScale, width));
    const auto is_close = [&](double other) { return std::max(scale / other, other / scale) < 1.2; };
    if (width / scale <= kCropSide && std::ranges::none_of(scales, is_close)) scales.push_back(scale);
  }
  return scales;
}

std::vector<WeightedScale> try_scales(const Filler& filler, const Canvas& canvas, const HoleGroup& group,
                                      std::vector<double> scales, Random random) {
  // A scale weighs e times less for this much more error, summed over the trials. That is about the noise in
  // the difference of two such sums.
  constexpr double kErrorPerE = 0.2;
  constexpr double kHopelessLag = 4 * kErrorPerE;
  // Trials in one small mask overlap, and can mislead together, so the likeliest scale starts ahead.
  constexpr double kLagOfOtherScales = 1.5 * kErrorPerE;
  constexpr double kLagOfNearestPixel = 2.5 * kErrorPerE;
  scales.push_back(kNearestPixel);
  std::vector<double> errors(scales.size(), kLagOfOtherScales);
  errors.front() = 0;
  errors.back() = kLagOfNearestPixel;
  for (const Rect& hole : draw_trial_holes(canvas, group, random)) {
    add_errors(filler.hasty(), canvas, hole, scales, errors);
    const double least = std::ranges::min(errors);
    for (std::ptrdiff_t k = std::ssize(scales) - 1; k >= 0; --k) {
      if (errors[k] <= least + kHopelessLag) continue;
      scales.erase(scales.begin() + k);
      errors.erase(errors.begin() + k);
    }
    if (scales.size() == 1) break;
  }

  std::vector<WeightedScale> weighted;
  double total = 0;
  for (std::size_t k = 0; k < scales.size(); ++k) {
    weighted.push_back({scales[k], std::exp((std::ranges::min(errors) - errors[k]) / kErrorPerE)});
    total += weighted.back().weight;
  }
  for (WeightedScale& entry : weighted) entry.weight /= total;
  std::ranges::stable_sort(weighted, std::greater(), &WeightedScale::weight);
  return weighted;
}

}  // namespace mendfield::shape
