#include "io/label_files.h"

#include <algorithm>
#include <limits>

#include "core/elements.h"
#include "io/array_files.h"

namespace mendfield::io {
namespace {

bool type_holds(ElementType type, double low, double high) {
  return visit_element_type(type, [=]<class T>(T) {
    return low >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
           high <= static_cast<double>(std::numeric_limits<T>::max());
  });
}

std::vector<std::int64_t> grid_shape(const ImageView& image, const LabelStorage& storage) {
  return storage.pixel_shape.empty() ? std::vector<std::int64_t>{image.height, image.width}
                                     : storage.pixel_shape;
}

/// NIfTI holds what NPY holds.
const Format& label_format(const std::filesystem::path& path) {
  return format_of(is_nifti_name(path) ? "any.npy" : path);
}

Bytes encode_any(const std::filesystem::path& path, Array array, const LabelStorage& storage,
                 std::span<const Rgb> palette = {}) {
  if (is_nifti_name(path)) return encode_volume(path, array, storage.geometry.value_or(VolumeGeometry()));
  return encode_array(path, std::move(array), palette);
}

Array picture_of_colors(const Image<std::int32_t>& labels, int channels) {
  Array picture(ElementType::uint8, {labels.height(), labels.width(), channels});
  auto out = picture.elements<std::uint8_t>().begin();
  for (const std::int32_t label : labels.elements()) {
    out = std::ranges::copy(unpacked_color(label), out).out;
    if (channels == 4) *out++ = UINT8_MAX - (static_cast<std::uint32_t>(label) >> 24U);
  }
  return picture;
}

}  // namespace

Rgb unpacked_color(std::int32_t label) {
  const auto byte = [=](unsigned shift) {
    return static_cast<std::uint8_t>(static_cast<std::uint32_t>(label) >> shift);
  };
  return {byte(16), byte(8), byte(0)};
}

Bytes encode_labels(const std::filesystem::path& path, const Image<std::int32_t>& labels,
                    const LabelStorage& storage) {
  using enum ElementType;
  const Format& format = label_format(path);
  const std::vector<std::int64_t> shape = grid_shape(labels, storage);
  const bool flat = shape.size() == 2 || shape[0] == 1;
  require(!format.lossy, "{}: this format is lossy, and would change the labels; use .png", path.string());
  require(flat || format.channels.empty(), "{}: only .npy and NIfTI hold a volume", path.string());
  if (storage.color_channels > 0)
    return encode_array(path, picture_of_colors(labels, storage.color_channels));
  const auto range = std::ranges::minmax(labels.elements());
  const std::array types = {storage.type, uint8, uint16, int32, float32};
  const auto* type = std::ranges::find_if(types, [&](ElementType tried) {
    return format.holds(tried) && type_holds(tried, range.min, range.max);
  });
  require(type != types.end(), "{}: this format cannot hold the labels {} to {}", path.string(), range.min,
          range.max);

  Array array(*type, format.channels.empty() ? shape : grid_shape(labels, {}));
  visit_element_type(*type, [&]<class T>(T) {
    std::ranges::transform(labels.elements(), array.elements<T>().begin(),
                           [](std::int32_t label) { return static_cast<T>(label); });
  });
  std::vector<Rgb> palette = *type == uint8 ? storage.palette : std::vector<Rgb>();
  while (!palette.empty() && std::ssize(palette) <= range.max) {
    palette.push_back(color_of_label(static_cast<std::int32_t>(palette.size()), {}));
  }
  return encode_any(path, std::move(array), storage, palette);
}

Bytes encode_probabilities(const std::filesystem::path& path, const Image<float>& probabilities,
                           const LabelStorage& storage) {
  auto shape = grid_shape(probabilities, storage);
  const int classes = probabilities.channels();
  if (!label_format(path).channels.empty()) {
    require(classes == 2 && (shape.size() == 2 || shape[0] == 1),
            "{}: only .npy and NIfTI hold the probabilities of a volume or of {} classes", path.string(),
            classes);
    return encode_intensities(path, read_channel<float>(probabilities, 1), ElementType::float32, 1);
  }
  if (is_nifti_name(path) && shape.size() == 2) shape.insert(shape.begin(), 1);
  shape.insert(shape.begin(), classes);
  Array planes(ElementType::float32, shape);
  float* out = planes.elements<float>().data();
  for (int label = 0; label < classes; ++label) {
    for (int y = 0; y < probabilities.height(); ++y, out += probabilities.width()) {
      read_row(probabilities, y, label, out);
    }
  }
  return encode_any(path, std::move(planes), storage);
}

Rgb color_of_label(std::int32_t label, std::span<const Rgb> palette) {
  if (label >= 0 && label < std::ssize(palette)) return palette[label];
  if (label == UINT8_MAX) return {255, 255, 255};
  // PASCAL VOC's colours: the label's bits are dealt to the three channels, from the top bit down.
  Rgb color{};
  for (unsigned bit = 0; bit < 24; ++bit) {
    color[bit % 3] |= (static_cast<unsigned>(label) >> bit & 1U) << (7 - bit / 3);
  }
  return color;
}

}  // namespace mendfield::io
