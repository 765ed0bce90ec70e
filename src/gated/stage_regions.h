// The pixels that a stage must compute when measurements fix the others. Each is null if that is all of them.
#pragma once

#include <span>
#include <vector>

#include "gated/description.h"

namespace mendfield::gated {

class StageRegions {
 public:
  void select_all() { skips_ = false; }
  /// `coverage` is on the CPU, and below 1 at the free pixels. `next` is the next stage's, if there is one.
  /// For a masked stage it may be that of any other of its scale.
  void select(const StageDescription& stage, const Raster& raster, const PlaneView& coverage,
              const StageRegions* next);

  /// The free pixels and their neighbours.
  [[nodiscard]] const Region* solved() const { return skips_ ? &solved_ : nullptr; }
  /// Where the next stage reads the state.
  [[nodiscard]] const Region* state() const { return skips_ && !is_masked_ ? &state_ : solved(); }
  [[nodiscard]] const Region* features() const { return activations().data(); }
  [[nodiscard]] std::span<const Region> activations() const {
    if (!skips_) return {};
    return is_masked_ ? std::span(&solved_, 1) : std::span(activations_);
  }

 private:
  bool skips_ = false;
  bool is_masked_ = false;  // Then every region is `solved_`.
  Raster raster_;
  Region solved_;
  Region state_;
  std::vector<Region> activations_;
};

}  // namespace mendfield::gated
