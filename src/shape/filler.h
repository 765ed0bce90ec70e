// Fills a canvas as if its shapes had the size that the model learned.
#pragma once

#include "compute/job.h"
#include "mendfield/shape.h"
#include "shape/shape_model.h"

namespace mendfield::shape {

/// Beliefs about the unknown pixels of a canvas, in raster order.
struct Filling {
  [[nodiscard]] int index_of(Pixel pixel) const {
    return static_cast<int>(std::ranges::lower_bound(pixels, pixel) - pixels.begin());
  }

  std::vector<Pixel> pixels;
  Beliefs beliefs;
  int levels = 1;  ///< The canvas, and the halved copies that its deepest pixels needed.
};

/// It refers to its arguments.
class Filler {
 public:
  /// `classes` are those of the canvases. Unless the model is general, they are its own.
  Filler(const Job& job, const ShapeModel& model, const ShapeOptions& options, int classes);

  [[nodiscard]] int classes() const { return classes_; }
  [[nodiscard]] int iterations() const { return dictionary_ != nullptr ? options_.iterations : 0; }
  /// A copy whose network looks at fewer crops, for trials.
  [[nodiscard]] Filler hasty() const;

  /// The canvas needs a known pixel. Beliefs outside `wanted` may be left equal.
  [[nodiscard]] Filling fill(const Canvas& canvas, const Rect& wanted) const;

 private:
  struct Level;

  [[nodiscard]] Level fill_level(const Canvas& canvas, const Rect& wanted) const;
  /// Over the model's own classes.
  [[nodiscard]] Beliefs ask_model(const Hole& hole, Random random) const;
  /// For a general model: each class near the hole is a shape on the ground of all others.
  [[nodiscard]] Beliefs ask_for_each_class(const Hole& hole, Random random) const;

  const Job& job_;
  const ShapeModel& model_;
  const PotentialOptions& options_;
  int classes_;
  bool votes_;
  double weight_;
  int network_crops_ = HoleNetwork::kCrops;
  const Exemplars* exemplars_;
  const Dictionary* dictionary_;
};

}  // namespace mendfield::shape
