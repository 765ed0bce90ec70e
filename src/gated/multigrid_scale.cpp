#include "gated/multigrid_scale.h"

#include <algorithm>

namespace mendfield::gated {

void MultigridScale::prepare(const StagePlace& place) {
  scales_ = place.scales;
  tape_ = place.tape;
  raster_ = place.raster();
  store_.lay_out(tape_->device(), [&] { take_planes(place); });
  grid_ = linear::Grid(raster_.height, raster_.width, kMargin);
  planes_.reset(grid_, 2, tape_->device());
  read_measurements();
  scales_->is_coarse() ? prepare_for_coarse_pixels() : prepare_for_pixels();
}

void MultigridScale::take_planes(const StagePlace& place) {
  const int halvings = place.description().halvings;
  const auto is_read = [&](Feature feature) {
    return std::ranges::any_of(place.stages, [&](const StageDescription& stage) {
      return stage.halvings == halvings && stage.features.has(feature);
    });
  };
  const int guesses = place.index == 0 || is_read(Feature::gap) || is_read(Feature::departure) ? 1 : 0;
  evidence_ = scales_->evidence(halvings);
  evidence_.first_guess = store_.take(raster_, guesses);
  if (scales_->is_coarse()) {
    evidence_.noise = store_.take(raster_, scales_->measurements().noise.channels);
  } else {
    evidence_.gap = store_.take(raster_, guesses);
    evidence_.slopes = store_.take(raster_, is_read(Feature::slopes) ? 3 : 0);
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

void MultigridScale::prepare_for_pixels() {
  const Device device = tape_->device();
  if (scales_->has_fixed_pixels()) {
    const Pixels<float> free = free_pixels_.uninitialised(device, grid_.size());
    for_pixels(device, free.size, MarkFree{evidence_.coverage.pixels(raster_), free});
    store(*tape_, grid_, free, planes_[0]);
    known_.uninitialised(device, 1);
    count_known(*tape_, measured_, known_count());
  } else {
    fill(*tape_, grid_, 1, planes_[0]);
  }

  const auto cells =
      evidence_.first_guess ? push_pull_.run(*tape_, measured_) : Pixels<const linear::CellGuess>{};
  const auto blocks = evidence_.slopes ? slopes_.run(*tape_, measured_) : Pixels<const linear::Slope>{};
  tape_->play();
  if (cells) {
    const Pixels<float> guess = evidence_.first_guess.pixels(raster_);
    for_pixels(device, guess.size, SpreadGuess{measured_, cells, guess, evidence_.gap.pixels(raster_)});
    store(*tape_, grid_, guess, estimate());
  }
  if (blocks) {
    const auto plane = [&](int channel) { return evidence_.slopes.pixels(raster_, channel); };
    for_pixels(device, {raster_.height, blocks.size.x}, SpreadSlopes{blocks, plane(0), plane(1), plane(2)});
  }
}

void MultigridScale::prepare_for_coarse_pixels() {
  const Device device = tape_->device();
  fill(*tape_, grid_, 1, planes_[0]);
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
