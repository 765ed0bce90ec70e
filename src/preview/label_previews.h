// Pictures of what shape completion and label refinement take and give.
#pragma once

#include "dataset/label_inputs.h"
#include "mendfield/shape.h"
#include "preview/sheet.h"

namespace mendfield::preview {

/// The mask with its holes, the result, and the doubt left in it. `result` needs its probabilities.
io::Picture preview_shape(const ImageFile& mask, const ImageView& missing, const ShapeResult& result);

/// Each patch beside its mean surroundings.
io::Picture preview_dictionary(const ShapeDictionary& dictionary);

/// The labels over the guide before and after, and the doubt left. Of a volume, the middle slice.
io::Picture preview_labels(const dataset::LabelInput& input, const LabelResult& result);

/// How strongly a pixel pulls on another, by their distance (across) and their colours' difference (down).
io::Picture preview_kernels(const LabelSettings& settings);

}  // namespace mendfield::preview
