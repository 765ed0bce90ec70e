#include "gated/multigrid_scale.h"

#include <algorithm>

namespace mendfield::gated {

void MultigridScale::prepare(const StagePlace& place, const MultigridScale* earlier) {
  scales_ = place.scales;
  tape_ = place.tape;
  raster_ = place.raster();
  store_.lay_out(tape_->device(), [&] { take_planes(place, earlier); });
  grid_ = linear::Grid(raster_.height, raster_.width, kMargin);
  planes_.keep_or_reset(grid_, evidence_.held && scales_->is_coarse() ? 3 : 2, tape_->device());
  // Near bends no plane fits, so the slopes of the scale before serve as well as its own.
  if (evidence_.held && !scales_->is_coarse())
    return spread_slopes(place.starts_scale() ? earlier->slope_blocks_ : Pixels<const linear::Slope>{}, 1);
  read_measurements();
  scales_->is_coarse() ? prepare_for_coarse_pixels() : prepare_for_pixels();
}

void MultigridScale::take_planes(const StagePlace& place, const MultigridScale* earlier) {
  if (!place.starts_scale()) {
    evidence_ = earlier->evidence_;
    evidence_.first_guess = {};
    evidence_.held = store_.take(raster_, 1);
    return;
  }
  const int halvings = place.description().halvings;
  const auto is_read = [&](Feature feature) {
    return std::ranges::any_of(place.stages, [&](const StageDescription& stage) {
      return stage.halvings == halvings && stage.features.has(feature);
    });
  };
  const int guesses = place.index == 0 || is_read(Feature::gap) || is_read(Feature::departure) ? 1 : 0;
  evidence_ = scales_->evidence(halvings);
  evidence_.held = store_.take(raster_, place.refines() ? 1 : 0);
  evidence_.first_guess = store_.take(raster_, guesses);
  if (scales_->is_coarse()) {
    evidence_.noise = store_.take(raster_, scales_->measurements().noise.channels);
  } else {
    evidence_.gap = store_.take(raster_, guesses);
    evidence_.slopes = store_.take(raster_, is_read(Feature::slopes) ? 3 : 0);
    evidence_.slopes.row_mask = -linear::kSlopeBlock;
  }
}

void MultigridScale::read_measurements() {
  const Evidence& given = scales_->is_coarse() ? scales_->measurements() : evidence_;
  const Raster& raster = scales_->is_coarse() ? scales_->measured_raster() : raster_;
  const Pixels<float> precision = precision_.uninitialised(tape_->device(), {raster.height, raster.width});
  for_pixels(tape_->device(), precision.size,
             ReadPrecision{given.coverage.pixels(raster), given.noise.pixels(raster), precision});
  const bool noisy = given.noise.channels > 0;
  measured_ = {grid_.size(), scales_->footprint(), given.measured.pixels(raster), precision, noisy, noisy};
}

void MultigridScale::mark_free(const PlaneView& fixed) {
  const Pixels<float> free = free_pixels_.uninitialised(tape_->device(), grid_.size());
  for_pixels(tape_->device(), free.size, MarkFree{fixed.pixels(raster_), free});
  store(*tape_, grid_, free, planes_[0]);
}

void MultigridScale::free_unheld() {
  if (scales_->is_coarse()) {
    const Pixels<float> openness = free_pixels_.uninitialised(tape_->device(), grid_.size());
    for_pixels(tape_->device(), openness.size, MarkOpen{evidence_.held.pixels(raster_), openness});
    store(*tape_, grid_, openness, planes_[2]);
    coarse_.restrict_to(planes_[2]);
    tape_->play();
  }
  mark_free(evidence_.held);
}

/// The blocks are those of a scale that is smaller by `halvings`.
void MultigridScale::spread_slopes(Pixels<const linear::Slope> blocks, int halvings) {
  if (!evidence_.slopes || !blocks) return;
  const auto plane = [&](int channel) { return evidence_.slopes.pixels(raster_, channel); };
  const auto blocks_in = [](int pixels) { return (pixels - 1) / linear::kSlopeBlock + 1; };
  for_pixels(tape_->device(), {blocks_in(raster_.height), blocks_in(raster_.width)},
             SpreadSlopes{blocks, halvings, plane(0), plane(1), plane(2)});
}

void MultigridScale::prepare_for_pixels() {
  const Device device = tape_->device();
  if (scales_->has_fixed_pixels()) {
    mark_free(evidence_.coverage);
    known_.uninitialised(device, 1);
    count_known(*tape_, measured_, known_count());
  } else {
    fill(*tape_, grid_, 1, planes_[0]);
  }

  // What is spread from the measurements is what a network's guess leaves unexplained.
  linear::MeasurementView rest = measured_;
  const Pixels<const float> network = evidence_.guess.pixels(raster_);
  if (network) {
    const Pixels<float> unguessed = unguessed_.uninitialised(device, grid_.size());
    for_pixels(device, unguessed.size, SubtractGuess{measured_.values, network, unguessed});
    rest.values = unguessed;
  }
  const auto cells = evidence_.first_guess ? push_pull_.run(*tape_, rest) : Pixels<const linear::CellGuess>{};
  slope_blocks_ = evidence_.slopes ? slopes_.run(*tape_, rest) : Pixels<const linear::Slope>{};
  tape_->play();
  if (cells) {
    const Pixels<float> guess = evidence_.first_guess.pixels(raster_);
    for_pixels(device, guess.size,
               SpreadGuess{measured_, cells, network, guess, evidence_.gap.pixels(raster_)});
    store(*tape_, grid_, guess, estimate());
  }
  spread_slopes(slope_blocks_, 0);
}

void MultigridScale::prepare_for_coarse_pixels() {
  const Device device = tape_->device();
  if (!evidence_.held) fill(*tape_, grid_, 1, planes_[0]);
  coarse_.prepare(grid_, measured_, *tape_);
  if (evidence_.first_guess) {
    coarse_.interpolate(measured_.values, estimate());
    load(*tape_, grid_, estimate(), evidence_.first_guess.pixels(raster_));
    tape_->play();
  }
  if (!evidence_.noise) return;
  const Pixels<NoisySum> rows = noisy_sums_.uninitialised(device, {measured_.precision.size.y, 1});
  for_pixels(device, rows.size, SumNoisy{measured_.precision, rows});
  for_pixels(device, {raster_.height, 1}, SpreadNoise{rows, evidence_.noise.pixels(raster_)});
}

}  // namespace mendfield::gated
