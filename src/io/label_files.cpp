#include "io/label_files.h"

#include <algorithm>
#include <limits>

#include "core/elements.h"

namespace mendfield::io {
namespace {

bool type_holds(ElementType type, double low, double high) {
  return visit_element_type(type, [=]<class T>(T) {
    return low >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
           high <= static_cast<double>(std::numeric_limits<T>::max());
  });
}

std::vector<std::int64_t> grid_shape(int rows, int width, int slices) {
  if (slices > 1) return {slices, rows / slices, width};
  return {rows, width};
}

}  // namespace

Bytes encode_labels(const std::filesystem::path& path, const Image<std::int32_t>& labels,
                    ElementType preferred, std::span<const Rgb> colors, int slices) {
  using enum ElementType;
  const Format& format = format_of(path);
  require(!format.lossy, "{}: this format is lossy, and would change the labels; use .png", path.string());
  require(slices == 1 || format.channels.empty(), "{}: only .npy holds a volume", path.string());
  const auto range = std::ranges::minmax(labels.elements());
  const std::array types = {preferred, uint8, uint16, int32, float32};
  const auto* type = std::ranges::find_if(types, [&](ElementType tried) {
    return format.holds(tried) && type_holds(tried, range.min, range.max);
  });
  require(type != types.end(), "{}: this format cannot hold the labels {} to {}", path.string(), range.min,
          range.max);

  Array array(*type, grid_shape(labels.height(), labels.width(), slices));
  visit_element_type(*type, [&]<class T>(T) {
    std::ranges::transform(labels.elements(), array.elements<T>().begin(),
                           [](std::int32_t label) { return static_cast<T>(label); });
  });
  std::vector<Rgb> palette = *type == uint8 ? std::vector(colors.begin(), colors.end()) : std::vector<Rgb>();
  while (!palette.empty() && std::ssize(palette) <= range.max) {
    palette.push_back(color_of_label(static_cast<std::int32_t>(palette.size()), {}));
  }
  return encode_array(path, std::move(array), palette);
}

Bytes encode_probabilities(const std::filesystem::path& path, const Image<float>& probabilities, int slices) {
  const int classes = probabilities.channels();
  if (!format_of(path).channels.empty()) {
    require(classes == 2 && slices == 1, "{}: only .npy holds the probabilities of a volume or of {} classes",
            path.string(), classes);
    return encode_intensities(path, read_channel<float>(probabilities, 1), ElementType::float32, 1);
  }
  auto shape = grid_shape(probabilities.height(), probabilities.width(), slices);
  shape.insert(shape.begin(), classes);
  Array planes(ElementType::float32, shape);
  float* out = planes.elements<float>().data();
  for (int label = 0; label < classes; ++label) {
    for (int y = 0; y < probabilities.height(); ++y, out += probabilities.width()) {
      read_row(probabilities, y, label, out);
    }
  }
  return encode_array(path, std::move(planes));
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
