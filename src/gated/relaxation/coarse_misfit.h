// How a stage that relaxes meets coarse measurements: it sees, and is pulled by, how far each one is from
// what it would have seen of the estimate.
#pragma once

#include <optional>

#include "gated/relaxation/kernels.h"
#include "gated/scales.h"

namespace mendfield::gated::relaxation {

class CoarseMisfit {
 public:
  /// Takes planes for a stage at this scale, and sets those of `evidence` that `measure` fills.
  void lay_out(const Scales& scales, int halvings, PlaneStore& store, Evidence& evidence);
  void lay_out_gradients(PlaneStore& store, InputGradients& gradients);

  /// The measurements, interpolated bilinearly.
  void guess(const PlaneView& estimate) const;
  void measure(const PlaneView& estimate) const;
  void backward(const PlaneView& estimate, const InputGradients& gradients) const;

 private:
  enum Map { kShrink, kSmooth, kBlock };

  struct Geometry {
    Device device;
    Raster coarse;
    Raster full;
    int halvings;
    linear::FootprintShape footprint;

    bool operator==(const Geometry&) const = default;
  };
  /// What `measure` makes on its way, or the gradients by that.
  struct Planes {
    PlaneView values;
    PlaneView rows;  ///< Coarse rows of the stage's columns, as are the next two.
    PlaneView smooth_rows;
    PlaneView block_rows;
    PlaneView seen;
    PlaneView misfit;
  };

  void build_maps(const Geometry& geometry);
  Planes take_planes(PlaneStore& store) const;
  void enlarge(Map map, const PlaneView& coarse, const PlaneView& rows, const PlaneView& out) const;

  std::optional<Geometry> geometry_;
  linear::AxisTables down_;  // By Map.
  linear::AxisTables across_;
  const Scales* scales_ = nullptr;
  const Evidence* evidence_ = nullptr;
  Raster fine_;
  Raster mixed_;
  Planes planes_;
  Planes gradients_;
};

}  // namespace mendfield::gated::relaxation
