#include "dataset/label_inputs.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/elements.h"
#include "io/text.h"
#include "labels/scores.h"

namespace mendfield::dataset {
namespace {

bool is_npy_name(const std::filesystem::path& path) {
  return io::lowercase(path.extension().string()) == ".npy";
}

/// `pixel_shape` is two or three axes. The channels come before them, after them, or not at all.
ImageView view_of_pixels(const Array& array, std::span<const std::int64_t> pixel_shape, bool channels_first) {
  const std::int64_t width = pixel_shape.back();
  const std::int64_t rows = pixel_shape[0] * (pixel_shape.size() == 3 ? pixel_shape[1] : 1);
  require_size("the array", rows, width);
  const auto size = static_cast<std::ptrdiff_t>(element_size(array.type()));
  const std::int64_t channels = std::ssize(array.bytes()) / (rows * width * size);
  const std::ptrdiff_t pixel_stride = channels_first ? size : channels * size;
  return {array.bytes().data(),
          array.type(),
          static_cast<int>(rows),
          static_cast<int>(width),
          static_cast<int>(std::min<std::int64_t>(channels, INT32_MAX)),
          width * pixel_stride,
          pixel_stride,
          channels_first ? rows * width * size : size};
}

}  // namespace

LabelInput::LabelInput(const std::filesystem::path& scores_path, const std::filesystem::path& color_path,
                       const std::filesystem::path& depth_path, const LabelFileOptions& reading)
    : file(is_npy_name(scores_path) ? ImageFile{read_array(scores_path)} : read_labels(scores_path)),
      pixel_shape(file.pixels.shape()),
      options(reading.input),
      is_label_map(labels::score_form({.type = file.pixels.type()}, options) == ScoresAre::labels),
      label_type(is_label_map ? file.pixels.type() : ElementType::uint8) {
  const int axes = static_cast<int>(pixel_shape.size());
  const bool npy = is_npy_name(scores_path);
  const bool labelled_axis = axes > 2 && !(npy && axes == 3 && (is_label_map || options.spacing.size() == 3));
  const int label_axis = npy ? reading.label_axis : -1;
  require(axes >= 2 && axes <= 4, "{} has {} axes, and must span an image or a volume", scores_path.string(),
          axes);
  require(label_axis == 0 || label_axis == -1 || label_axis == axes - 1,
          "--label-axis is {}, and must be the first axis or the last", label_axis);
  if (labelled_axis) pixel_shape.erase(label_axis == 0 ? pixel_shape.begin() : pixel_shape.end() - 1);
  scores = view_of_pixels(file.pixels, pixel_shape, label_axis == 0);
  options.slices = pixel_shape.size() == 3 ? static_cast<int>(pixel_shape[0]) : 1;

  if (!depth_path.empty()) depth = read_depth(depth_path);
  if (color_path.empty()) return;
  if (is_npy_name(color_path)) {
    guide = read_array(color_path);
  } else {
    MatchedPhoto photo = read_photo_for(color_path, scores.height, scores.width, reading.photo_frame);
    guide = std::move(photo.pixels);
    assumption = std::move(photo.assumption);
  }
  color = view_over_pixels(color_path, guide);
}

ImageView LabelInput::view_over_pixels(const std::filesystem::path& path, const Array& array) const {
  const auto& shape = array.shape();
  const std::size_t axes = pixel_shape.size();
  require((shape.size() == axes || shape.size() == axes + 1) &&
              std::equal(pixel_shape.begin(), pixel_shape.end(), shape.begin()),
          "{} has the shape ({}), but the scores, of shape ({}), span ({})", path.string(),
          fmt::join(shape, ", "), fmt::join(file.pixels.shape(), ", "), fmt::join(pixel_shape, ", "));
  return view_of_pixels(array, pixel_shape, false);
}

}  // namespace mendfield::dataset
