// Label images and their probabilities as files.
#pragma once

#include "io/formats.h"

namespace mendfield::io {

/// In the `preferred` element type if that holds the labels and the format has it, and otherwise in the
/// narrowest that does. The palette `colors` is kept, and extended if the labels need more colours. With more
/// than one slice, the file is slices x height x width.
Bytes encode_labels(const std::filesystem::path& path, const Image<std::int32_t>& labels,
                    ElementType preferred, std::span<const Rgb> colors, int slices = 1);

/// NPY gets classes x (slices x) height x width. Other formats take two classes only, and get the second's
/// probability: as floats, or from 0 to the largest whole number.
Bytes encode_probabilities(const std::filesystem::path& path, const Image<float>& probabilities,
                           int slices = 1);

/// `palette`'s colour for the label or, past its end, one that is easy to tell from its neighbours'.
Rgb color_of_label(std::int32_t label, std::span<const Rgb> palette);

}  // namespace mendfield::io
