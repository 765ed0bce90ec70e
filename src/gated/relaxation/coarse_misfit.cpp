#include "gated/relaxation/coarse_misfit.h"

#include "linear/footprints.h"

namespace mendfield::gated::relaxation {

void CoarseMisfit::build_maps(const Geometry& geometry) {
  const auto maps = [&](int coarse, int full) {
    const int scale = 1 << geometry.halvings;
    return std::array{footprint_map(geometry.footprint, coarse, full).of_blocks(scale),
                      linear::AxisMap::interpolating(coarse, full, scale, false),
                      linear::AxisMap::interpolating(coarse, full, scale, true)};
  };
  geometry_.reset();
  down_.upload(geometry.device, maps(geometry.coarse.height, geometry.full.height));
  across_.upload(geometry.device, maps(geometry.coarse.width, geometry.full.width));
  geometry_ = geometry;
}

CoarseMisfit::Planes CoarseMisfit::take_planes(PlaneStore& store) const {
  const Raster& coarse = scales_->measured_raster();
  return {store.take(fine_, 1),  store.take(mixed_, 1), store.take(mixed_, 1),
          store.take(mixed_, 1), store.take(coarse, 1), store.take(coarse, 1)};
}

void CoarseMisfit::lay_out(const Scales& scales, int halvings, PlaneStore& store, Evidence& evidence) {
  const Geometry geometry{scales.device(), scales.measured_raster(), scales.raster(), halvings,
                          scales.footprint()};
  if (geometry_ != geometry) build_maps(geometry);
  scales_ = &scales;
  evidence_ = &evidence;
  fine_ = scales.raster(halvings);
  mixed_ = {fine_.images, geometry.coarse.height, fine_.width};
  planes_ = take_planes(store);
  evidence.measured = store.take(fine_, 1);
  evidence.block_misfit = store.take(fine_, 1);
  evidence.noise = store.take(fine_, scales.measurements().noise.channels);
}

void CoarseMisfit::lay_out_gradients(PlaneStore& store, InputGradients& gradients) {
  gradients_ = take_planes(store);
  gradients.by_measured = store.take(fine_, 1);
  gradients.by_block_misfit = store.take(fine_, 1);
}

void CoarseMisfit::enlarge(Map map, const PlaneView& coarse, const PlaneView& rows,
                           const PlaneView& out) const {
  Sweep(scales_->device(), mixed_).run(ResampleAcross{across_[map], coarse, rows});
  Sweep(scales_->device(), fine_).run(ResampleDown{down_[map], rows, out});
}

void CoarseMisfit::guess(const PlaneView& estimate) const {
  enlarge(kSmooth, scales_->measurements().measured, planes_.smooth_rows, estimate);
}

void CoarseMisfit::measure(const PlaneView& estimate) const {
  const Device device = scales_->device();
  const Evidence& coarse = scales_->measurements();
  Sweep(device, fine_).run(Exponentiate{coarse.conditions, estimate, planes_.values});
  Sweep(device, mixed_).run(ResampleDown{down_[kShrink], planes_.values, planes_.rows});
  const Sweep over_coarse(device, scales_->measured_raster());
  over_coarse.run(ResampleAcross{across_[kShrink], planes_.rows, planes_.seen});
  over_coarse.run(CompareCoarse{coarse, planes_.seen, planes_.misfit});
  enlarge(kSmooth, planes_.misfit, planes_.smooth_rows, evidence_->measured);
  enlarge(kBlock, planes_.misfit, planes_.block_rows, evidence_->block_misfit);
  if (coarse.noise) enlarge(kBlock, coarse.noise, planes_.block_rows, evidence_->noise);
}

void CoarseMisfit::backward(const PlaneView& estimate, const InputGradients& gradients) const {
  const Sweep fine(scales_->device(), fine_);
  const Sweep mixed(scales_->device(), mixed_);
  const Sweep coarse(scales_->device(), scales_->measured_raster());
  const Planes& by = gradients_;
  fine.run(ResampleBackward{down_[kSmooth], true, by.smooth_rows, gradients.by_measured});
  fine.run(ResampleBackward{down_[kBlock], true, by.block_rows, gradients.by_block_misfit});
  mixed.run(ResampleBackward{across_[kSmooth], false, by.misfit, by.smooth_rows});
  mixed.run(ResampleBackward{across_[kBlock], false, by.misfit, by.block_rows});
  coarse.run(CompareCoarse{scales_->measurements(), planes_.seen, planes_.misfit, by.seen, by.misfit});
  coarse.run(ResampleBackward{across_[kShrink], false, by.rows, by.seen});
  mixed.run(ResampleBackward{down_[kShrink], true, by.values, by.rows});
  fine.run(Exponentiate{evidence_->conditions, estimate, planes_.values, gradients.by_estimate, by.values});
}

}  // namespace mendfield::gated::relaxation
