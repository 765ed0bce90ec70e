#include "gated/stage_regions.h"

namespace mendfield::gated {

void StageRegions::select(const StageDescription& stage, const Raster& raster, const PlaneView& coverage,
                          const StageRegions* next) {
  skips_ = true;
  raster_ = raster;
  const bool next_is_alike = next != nullptr && next->raster_ == raster;
  if (next_is_alike) {
    solved_ = next->solved_;
  } else {
    state_.select_below(raster, coverage, 1);
    solved_.grow(state_, 1);
  }
  is_masked_ = stage.masked;
  if (is_masked_) return;

  // It never shrinks, so stages of other depths can take turns without allocating.
  const int count = stage.gate.activations();
  if (std::ssize(activations_) < count) activations_.resize(count);
  if (next_is_alike) {
    state_ = *next->features();
  } else if (next != nullptr) {
    activations_[0].halve(*next->features());
    state_.grow(activations_[0], 1);
  } else {
    state_ = solved_;
  }
  // From the outputs back to the features, each layer needs its input as far as it reaches.
  activations_[count - 1] = solved_;
  for (int k = count - 1; k > 0; --k) {
    if (stage.state.activation == k) activations_[k].add(state_);
    activations_[k - 1].grow(activations_[k], stage.gate.layers()[k - 1].reach());
  }
}

}  // namespace mendfield::gated
