#include "gated/coarse_misfit.h"

#include <algorithm>

namespace mendfield::gated {

void CoarseMisfit::Table::upload(Device device, const linear::AxisMap& map) {
  taps_ = 0;
  for (int i = 0; i < map.outputs(); ++i) taps_ = std::max(taps_, static_cast<int>(map.weights(i).size()));
  std::vector<int> firsts(map.outputs());
  std::vector<float> weights(firsts.size() * taps_);
  for (int i = 0; i < map.outputs(); ++i) {
    firsts[i] = std::min(map.first_input(i), map.inputs() - taps_);
    std::ranges::copy(map.weights(i), &weights[std::size_t{1} * i * taps_ + map.first_input(i) - firsts[i]]);
  }
  firsts_.upload(device, firsts);
  weights_.upload(device, weights);
}

void CoarseMisfit::build_maps(const Geometry& geometry) {
  const auto build = [&](Table Map::*axis, int coarse, int full) {
    const int scale = 1 << geometry.halvings;
    const auto footprint =
        geometry.footprint == linear::FootprintShape::area ? linear::AxisMap::area : linear::AxisMap::bicubic;
    (shrink_.*axis).upload(geometry.device, footprint(coarse, full).of_blocks(scale));
    (smooth_.*axis).upload(geometry.device, linear::AxisMap::interpolating(coarse, full, scale, false));
    (block_.*axis).upload(geometry.device, linear::AxisMap::interpolating(coarse, full, scale, true));
  };
  geometry_.reset();
  build(&Map::down, geometry.coarse.height, geometry.full.height);
  build(&Map::across, geometry.coarse.width, geometry.full.width);
  geometry_ = geometry;
}

CoarseMisfit::Planes CoarseMisfit::take_planes(PlaneStore& store) const {
  const Raster& coarse = scene_->measured_raster();
  return {store.take(fine_, 1),  store.take(mixed_, 1), store.take(mixed_, 1),
          store.take(mixed_, 1), store.take(coarse, 1), store.take(coarse, 1)};
}

void CoarseMisfit::lay_out(const Scene& scene, int halvings, PlaneStore& store, Evidence& evidence) {
  const Geometry geometry{scene.device(), scene.measured_raster(), scene.raster(), halvings,
                          scene.footprint()};
  if (geometry_ != geometry) build_maps(geometry);
  scene_ = &scene;
  evidence_ = &evidence;
  fine_ = scene.raster(halvings);
  mixed_ = {fine_.images, geometry.coarse.height, fine_.width};
  planes_ = take_planes(store);
  evidence.measured = store.take(fine_, 1);
  evidence.block_misfit = store.take(fine_, 1);
  evidence.noise = store.take(fine_, scene.measurements().noise.channels);
}

void CoarseMisfit::lay_out_gradients(PlaneStore& store, InputGradients& gradients) {
  gradients_ = take_planes(store);
  gradients.by_measured = store.take(fine_, 1);
  gradients.by_block_misfit = store.take(fine_, 1);
}

void CoarseMisfit::enlarge(const Map& map, const PlaneView& coarse, const PlaneView& rows,
                           const PlaneView& out) const {
  Sweep(scene_->device(), mixed_).run(ResampleAcross{map.across.view(), coarse, rows});
  Sweep(scene_->device(), fine_).run(ResampleDown{map.down.view(), rows, out});
}

void CoarseMisfit::guess(const PlaneView& estimate) const {
  enlarge(smooth_, scene_->measurements().measured, planes_.smooth_rows, estimate);
}

void CoarseMisfit::measure(const PlaneView& estimate) const {
  const Device device = scene_->device();
  const Evidence& coarse = scene_->measurements();
  Sweep(device, fine_).run(Exponentiate{coarse.conditions, estimate, planes_.values});
  Sweep(device, mixed_).run(ResampleDown{shrink_.down.view(), planes_.values, planes_.rows});
  const Sweep over_coarse(device, scene_->measured_raster());
  over_coarse.run(ResampleAcross{shrink_.across.view(), planes_.rows, planes_.seen});
  over_coarse.run(CompareCoarse{coarse, planes_.seen, planes_.misfit});
  enlarge(smooth_, planes_.misfit, planes_.smooth_rows, evidence_->measured);
  enlarge(block_, planes_.misfit, planes_.block_rows, evidence_->block_misfit);
  if (coarse.noise) enlarge(block_, coarse.noise, planes_.block_rows, evidence_->noise);
}

void CoarseMisfit::backward(const PlaneView& estimate, const InputGradients& gradients) const {
  const Sweep fine(scene_->device(), fine_);
  const Sweep mixed(scene_->device(), mixed_);
  const Sweep coarse(scene_->device(), scene_->measured_raster());
  const Planes& by = gradients_;
  fine.run(ResampleBackward{smooth_.down.view(), true, by.smooth_rows, gradients.by_measured});
  fine.run(ResampleBackward{block_.down.view(), true, by.block_rows, gradients.by_block_misfit});
  mixed.run(ResampleBackward{smooth_.across.view(), false, by.misfit, by.smooth_rows});
  mixed.run(ResampleBackward{block_.across.view(), false, by.misfit, by.block_rows});
  coarse.run(CompareCoarse{scene_->measurements(), planes_.seen, planes_.misfit, by.seen, by.misfit});
  coarse.run(ResampleBackward{shrink_.across.view(), false, by.rows, by.seen});
  mixed.run(ResampleBackward{shrink_.down.view(), true, by.values, by.rows});
  fine.run(Exponentiate{evidence_->conditions, estimate, planes_.values, gradients.by_estimate, by.values});
}

}  // namespace mendfield::gated
