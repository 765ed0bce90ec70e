// Label images and their probabilities as files.
#pragma once

#include "io/formats.h"
#include "mendfield/volume.h"

namespace mendfield::io {

/// How labels are to be stored.
struct LabelStorage {
  /// Used if it holds the labels and the format has it. Otherwise the narrowest type that does is used.
  ElementType type = ElementType::uint8;
  std::vector<Rgb> palette{};                ///< It is kept, and extended if the labels need more colours.
  std::vector<std::int64_t> pixel_shape{};   ///< (Slices,) height, width. By default the image's own.
  int color_channels = 0;                    ///< 3 or 4 if the labels are colours, as LabelResult packs them.
  std::optional<VolumeGeometry> geometry{};  ///< For NIfTI.
};

Bytes encode_labels(const std::filesystem::path& path, const Image<std::int32_t>& labels,
                    const LabelStorage& storage);

/// NPY and NIfTI get classes x (slices x) height x width. Other formats take two classes only, and get the
/// second's probability: as floats, or from 0 to the largest whole number.
Bytes encode_probabilities(const std::filesystem::path& path, const Image<float>& probabilities,
                           const LabelStorage& storage = {});

/// The colour that LabelResult packs into a label.
Rgb unpacked_color(std::int32_t label);

/// `palette`'s colour for the label or, past its end, one that is easy to tell from its neighbours'.
Rgb color_of_label(std::int32_t label, std::span<const Rgb> palette);

}  // namespace mendfield::io
