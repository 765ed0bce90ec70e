// What the multigrid stages of one scale share: the measurements and the estimate as the solver of linear/
// wants them, and the first guess and the slopes that their gates read.
#pragma once

#include "gated/multigrid_kernels.h"
#include "gated/solver.h"
#include "linear/first_guess.h"
#include "linear/solver.h"

namespace mendfield::gated {

class MultigridScale {
 public:
  /// `place` is the scale's first stage or its first that refines, and `earlier` that of the stage before, if
  /// there is one.
  void prepare(const StagePlace& place, const MultigridScale* earlier);
  /// For stages that refine, once the evidence says which pixels are held.
  void free_unheld();

  [[nodiscard]] const Evidence& evidence() const { return evidence_; }
  [[nodiscard]] const linear::Grid& grid() const { return grid_; }
  /// Planes of the grid.
  [[nodiscard]] const float* free() const { return planes_[0]; }
  [[nodiscard]] float* estimate() const { return planes_[1]; }
  /// Null unless the measurements are coarse.
  [[nodiscard]] linear::CoarsePixels* coarse() { return scales_->is_coarse() ? &coarse_ : nullptr; }
  /// On the device: how many of the scale's pixels hold a measurement. Null unless some are fixed.
  [[nodiscard]] const double* known() const {
    return scales_->has_fixed_pixels() && !evidence_.held ? known_count() : nullptr;
  }

 private:
  [[nodiscard]] double* known_count() const { return static_cast<double*>(known_.address().opaque()); }
  void take_planes(const StagePlace& place, const MultigridScale* earlier);
  void read_measurements();
  void mark_free(const PlaneView& fixed);
  void prepare_for_pixels();
  void spread_slopes(Pixels<const linear::Slope> blocks, int halvings);
  void prepare_for_coarse_pixels();

  const Scales* scales_ = nullptr;
  linear::Tape* tape_ = nullptr;
  Raster raster_;
  Evidence evidence_;
  PlaneStore store_;
  PixelBuffer<float> precision_;
  PixelBuffer<float> free_pixels_;
  PixelBuffer<float> unguessed_;
  PixelBuffer<NoisySum> noisy_sums_;
  DeviceBuffer<double> known_;
  linear::MeasurementView measured_;
  linear::Grid grid_;
  linear::Planes planes_;
  linear::PushPull push_pull_;
  linear::SlopeField slopes_;
  Pixels<const linear::Slope> slope_blocks_;
  linear::CoarsePixels coarse_;
};

}  // namespace mendfield::gated
