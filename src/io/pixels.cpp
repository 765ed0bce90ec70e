#include "io/pixels.h"

#include <Imath/half.h>

#include <bit>

namespace mendfield::io {

static_assert(std::endian::native == std::endian::little, "only big-endian files are swapped");

ElementType element_type(char letter, std::size_t size) {
  for (std::size_t i = 0; i < kElementNames.size(); ++i) {
    const auto type = static_cast<ElementType>(i);
    if (letter_of(type) == letter && element_size(type) == size) return type;
  }
  refuse("its elements have {} bytes, which fits no supported type of their kind", size);
}

std::vector<std::int64_t> image_shape(std::int64_t height, std::int64_t width, std::int64_t channels) {
  require_size("the image", height, width);
  if (channels == 1) return {height, width};
  return {height, width, channels};
}

ImageView turned(ImageView image, int orientation) {
  if (orientation >= 5) {
    std::swap(image.height, image.width);
    std::swap(image.row_stride, image.pixel_stride);
  }
  const int mirror = (orientation - 1) % 4;
  if (mirror == 1 || mirror == 2) {
    image.data = element_at(image, 0, image.width - 1);
    image.pixel_stride = -image.pixel_stride;
  }
  if (mirror == 2 || mirror == 3) {
    image.data = element_at(image, image.height - 1, 0);
    image.row_stride = -image.row_stride;
  }
  return image;
}

void swap_bytes(std::span<std::byte> bytes, std::size_t size) {
  for (std::size_t at = 0; at < bytes.size(); at += size) std::ranges::reverse(bytes.subspan(at, size));
}

void mark_transparent(ImageFile& image) {
  mark_absent(image, image.pixels.view().channels - 1, 1,
              [](int /*channel*/, double alpha) { return alpha == 0; });
  if (std::ranges::count(image.absent.elements(), 0) == 0) image.absent = {};
}

Array widen_halves(const Array& halves) {
  Array floats(ElementType::float32, halves.shape());
  std::ranges::transform(halves.elements<std::uint16_t>(), floats.elements<float>().begin(),
                         imath_half_to_float);
  return floats;
}

}  // namespace mendfield::io
