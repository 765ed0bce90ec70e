// Pictures of what shape completion and label refinement take and give.
#pragma once

#include "io/sheet.h"
#include "mendfield/shape.h"

namespace mendfield {

/// The mask with its holes, the result, and the doubt left in it. `result` needs its probabilities.
Picture preview_shape(const ImageFile& mask, const ImageView& missing, const ShapeResult& result);

/// Each patch beside its mean surroundings.
Picture preview_dictionary(const ShapeDictionary& dictionary);

}  // namespace mendfield
