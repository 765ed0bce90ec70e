// The files of one label refinement, read and fitted to each other.
#pragma once

#include "mendfield/io.h"
#include "mendfield/labels.h"

namespace mendfield::dataset {

struct LabelFileOptions {
  LabelInputOptions input{};  ///< Its `slices` is found from the files.
  int label_axis = 0;         ///< In NPY files. Image files have their labels in channels.
  PhotoFrame photo_frame = PhotoFrame::automatic;
};

/// Its views refer to its arrays, so it cannot move.
struct LabelInput {
  /// The paths of the guide and the depth map may be empty. Three axes of probabilities are a volume only
  /// if there is a spacing for each.
  LabelInput(const std::filesystem::path& scores_path, const std::filesystem::path& color_path,
             const std::filesystem::path& depth_path, const LabelFileOptions& reading);
  LabelInput(LabelInput&&) = delete;

  /// Throws InvalidInput, naming both shapes, unless the array has the scores' pixels and perhaps channels.
  [[nodiscard]] ImageView view_over_pixels(const std::filesystem::path& path, const Array& array) const;

  ImageFile file;
  Array guide;
  Array depth;
  std::vector<std::int64_t> pixel_shape;  ///< (Slices,) height, width.
  ImageView scores;
  ImageView color;
  LabelInputOptions options;
  bool is_label_map = false;
  ElementType label_type = ElementType::uint8;
  std::string assumption;  ///< About the photo's orientation. It may be empty.
};

}  // namespace mendfield::dataset
