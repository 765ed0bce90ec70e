#include "mendfield/array.h"

#include <fmt/ranges.h>

#include "io/pixels.h"

namespace mendfield {

std::int64_t io::checked_byte_count(ElementType type, std::span<const std::int64_t> shape) {
  auto count = static_cast<std::int64_t>(element_size(type));
  for (const std::int64_t side : shape) {
    require(side > 0, "the array is empty: its shape is {}", fmt::join(shape, "x"));
    require(side <= kMaxArrayBytes / count, "the array's shape is {}, and the limit is {} bytes",
            fmt::join(shape, "x"), kMaxArrayBytes);
    count *= side;
  }
  return count;
}

Array::Array(ElementType type, std::vector<std::int64_t> shape) : type_(type), shape_(std::move(shape)) {
  const bool no_items = shape_.size() > 1 && shape_[0] == 0;  // Such as 0 x height x width masks.
  const std::int64_t count = io::checked_byte_count(type_, std::span(shape_).subspan(no_items ? 1 : 0));
  if (!no_items) bytes_.resize(count);
}

Array::Array(const ImageView& image) {
  require_image("the image", image);
  *this = Array(image.type, io::image_shape(image.height, image.width, image.channels));
  std::byte* out = bytes_.data();
  visit_element_type(type_, [&]<class T>(T) {
    const std::ptrdiff_t pixel_bytes = image.channels * std::ptrdiff_t{sizeof(T)};
    const bool packed_rows = image.pixel_stride == pixel_bytes && image.channel_stride == sizeof(T);
    for (int y = 0; y < image.height; ++y) {
      if (packed_rows) {
        out = std::copy_n(io::element_at(image, y, 0), image.width * pixel_bytes, out);
        continue;
      }
      for (int x = 0; x < image.width; ++x) {
        for (int c = 0; c < image.channels; ++c, out += sizeof(T)) {
          std::memcpy(out, io::element_at(image, y, x, c), sizeof(T));
        }
      }
    }
  });
}

ImageView Array::view() const {
  if (empty()) return {};
  const std::int64_t channels = shape_.size() == 3 ? shape_[2] : 1;
  require((shape_.size() == 2 || shape_.size() == 3) && std::in_range<int>(channels),
          "an array of shape {} is not an image", fmt::join(shape_, "x"));
  require_size("the image", shape_[0], shape_[1]);
  return visit_element_type(type_, [&]<class T>(T) {
    return ImageView::packed(elements<T>().data(), static_cast<int>(shape_[0]), static_cast<int>(shape_[1]),
                             static_cast<int>(channels));
  });
}

void Array::require_type(ElementType type) const {
  require(type == type_, "the array holds {}, not {}", io::name_of(type_), io::name_of(type));
}

}  // namespace mendfield
