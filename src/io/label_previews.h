// Pictures of what shape completion and label refinement take and give.
#pragma once

#include "io/label_inputs.h"
#include "io/sheet.h"
#include "mendfield/shape.h"

namespace mendfield {

/// The mask with its holes, the result, and the doubt left in it. `result` needs its probabilities.
Picture preview_shape(const ImageFile& mask, const ImageView& missing, const ShapeResult& result);

/// Each patch beside its mean surroundings.
Picture preview_dictionary(const ShapeDictionary& dictionary);

/// The labels over the guide before and after, and the doubt left. Of a volume, the middle slice.
Picture preview_labels(const LabelInput& input, const LabelResult& result);

/// How strongly a pixel pulls on another, by their distance (across) and their colours' difference (down).
Picture preview_kernels(const LabelSettings& settings);

}  // namespace mendfield
