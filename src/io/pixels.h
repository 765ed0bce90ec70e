// Small operations on arrays and views that the readers and writers share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "core/elements.h"
#include "mendfield/array.h"

namespace mendfield::io {

/// NumPy's names, in the order of ElementType.
inline constexpr std::array<std::string_view, 10> kElementNames = {
    "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64"};

inline std::string_view name_of(ElementType type) { return kElementNames.at(static_cast<std::size_t>(type)); }

/// NumPy's letter for the type: 'u', 'i' or 'f'.
inline char letter_of(ElementType type) { return name_of(type).front(); }

/// The type of that letter and size in bytes. Throws InvalidInput if there is none.
ElementType element_type(char letter, std::size_t size);

/// Throws InvalidInput if a side is not positive or the total is past kMaxArrayBytes.
std::int64_t checked_byte_count(ElementType type, std::span<const std::int64_t> shape);

/// The shape of an Array that holds such an image. Throws InvalidInput past the limit on pixels.
std::vector<std::int64_t> image_shape(std::int64_t height, std::int64_t width, std::int64_t channels);

inline const std::byte* element_at(const ImageView& image, int y, int x, int channel = 0) {
  return static_cast<const std::byte*>(image.data) + y * image.row_stride + x * image.pixel_stride +
         channel * image.channel_stride;
}

inline std::byte* row_of(Array& image, std::int64_t y) {
  return image.bytes().data() + y * (std::ssize(image.bytes()) / image.shape()[0]);
}

/// Grey and RGB may each be followed by alpha.
inline int color_channels(const ImageView& image) { return image.channels < 3 ? 1 : 3; }

inline ImageView first_channels(ImageView image, int count) {
  image.channels = count;
  return image;
}

/// Within 2%, which allows for sides that were rounded when an image was scaled.
inline bool same_aspect_ratio(double height, double width, double other_height, double other_width) {
  return std::abs(width * other_height / (height * other_width) - 1) < 0.02;
}

/// The same memory, seen upright. `orientation` is EXIF's code.
ImageView turned(ImageView image, int orientation);

/// Reverses the bytes of each element of `size` bytes.
void swap_bytes(std::span<std::byte> bytes, std::size_t size);

/// float32 from the IEEE half-precision bits in a uint16 array.
Array widen_halves(const Array& halves);

}  // namespace mendfield::io
