// How a stage that relaxes meets coarse measurements: it sees, and is pulled by, how far each one is from
// what it would have seen of the estimate.
#pragma once

#include <optional>

#include "gated/scene.h"
#include "linear/axis_map.h"

namespace mendfield::gated {

class CoarseMisfit {
 public:
  /// Takes planes for a stage at this scale, and sets those of `evidence` that `measure` fills.
  void lay_out(const Scene& scene, int halvings, PlaneStore& store, Evidence& evidence);
  void lay_out_gradients(PlaneStore& store, InputGradients& gradients);

  /// The measurements, interpolated bilinearly.
  void guess(const PlaneView& estimate) const;
  void measure(const PlaneView& estimate) const;
  void backward(const PlaneView& estimate, const InputGradients& gradients) const;

 private:
  /// A banded map along one axis, on the device.
  class Table {
   public:
    void upload(Device device, const linear::AxisMap& map);
    [[nodiscard]] AxisTable view() const { return {firsts_.address(), weights_.address(), taps_}; }

   private:
    DeviceBuffer<int> firsts_;
    DeviceBuffer<float> weights_;
    int taps_ = 0;
  };
  struct Map {
    Table down;
    Table across;
  };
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
  void enlarge(const Map& map, const PlaneView& coarse, const PlaneView& rows, const PlaneView& out) const;

  std::optional<Geometry> geometry_;
  Map shrink_;
  Map smooth_;
  Map block_;
  const Scene* scene_ = nullptr;
  const Evidence* evidence_ = nullptr;
  Raster fine_;
  Raster mixed_;
  Planes planes_;
  Planes gradients_;
};

}  // namespace mendfield::gated
