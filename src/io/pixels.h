// Small operations on arrays and views that the readers and writers share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "core/elements.h"
#include "mendfield/io.h"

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

/// Adds the pixels whose channels `first` to `first + count - 1` all satisfy `test(channel, value)` to
/// `image.absent`.
template <class Test>
void mark_absent(ImageFile& image, int first, int count, const Test& test) {
  const ImageView view = image.pixels;
  std::vector<double> row(std::size_t{1} * view.width * view.channels);
  for (int y = 0; y < view.height; ++y) {
    read_elements(element_at(view, y, 0), view.type, view.channel_stride, std::ssize(row), row.data());
    for (int x = 0; x < view.width; ++x) {
      bool all = true;
      for (int c = first; c < first + count; ++c) all = all && test(c, row[x * view.channels + c]);
      if (!all) continue;
      if (image.absent.empty()) image.absent.assign(view.height, view.width);
      image.absent(y, x) = 1;
    }
  }
}

/// Adds the pixels whose last channel, alpha, is 0. If that is all of them, the channel was never filled in.
void mark_transparent(ImageFile& image);

/// float32 from the IEEE half-precision bits in a uint16 array.
Array widen_halves(const Array& halves);

}  // namespace mendfield::io
