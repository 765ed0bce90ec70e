// Shape completion without the whole-image result, which is all that grows with the image.
#pragma once

#include <vector>

#include "mendfield/shape.h"
#include "shape/hole.h"

namespace mendfield::shape {

struct FilledHoles {
  Canvas canvas;              ///< Class numbers, with no unknown pixel left.
  std::vector<Pixel> pixels;  ///< Those that were unknown.
  Beliefs beliefs;
  std::vector<std::int32_t> classes;
  Summary summary;
};

/// The arguments are those of `complete_shape`.
FilledHoles fill_holes(const ImageView& labels, const ImageView& missing, const Model& model,
                       const ShapeOptions& options);

}  // namespace mendfield::shape
