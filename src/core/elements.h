// Reads views of any element type and stride.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/check.h"
#include "mendfield/image.h"

namespace mendfield::inline core {

/// Returns `visitor(T{})` for the C++ type T that `type` names.
template <class Visitor>
decltype(auto) visit_element_type(ElementType type, Visitor&& visitor) {
  switch (type) {  // clang-format off
    case ElementType::uint8: return visitor(std::uint8_t{});
    case ElementType::int8: return visitor(std::int8_t{});
    case ElementType::uint16: return visitor(std::uint16_t{});
    case ElementType::int16: return visitor(std::int16_t{});
    case ElementType::uint32: return visitor(std::uint32_t{});
    case ElementType::int32: return visitor(std::int32_t{});
    case ElementType::uint64: return visitor(std::uint64_t{});
    case ElementType::int64: return visitor(std::int64_t{});
    case ElementType::float32: return visitor(float{});
    case ElementType::float64: return visitor(double{});
  }  // clang-format on
  refuse("unknown element type {}", static_cast<int>(type));
}

inline std::size_t element_size(ElementType type) {
  return visit_element_type(type, [](auto element) { return sizeof(element); });
}

inline bool is_floating(ElementType type) {
  return type == ElementType::float32 || type == ElementType::float64;
}

/// Converts `count` elements that lie `stride` bytes apart. They need not be aligned.
template <class Out>
void read_elements(const void* first, ElementType type, std::ptrdiff_t stride, std::ptrdiff_t count,
                   Out* out) {
  visit_element_type(type, [=]<class In>(In) {
    const auto read_with = [=](auto step) {
      for (std::ptrdiff_t i = 0; i < count; ++i) {
        In element;
        std::memcpy(&element, static_cast<const std::byte*>(first) + i * step, sizeof(In));
        out[i] = static_cast<Out>(+element);
      }
    };
    // A constant stride lets the compiler vectorise the common case.
    if (stride == sizeof(In)) return read_with(std::integral_constant<std::ptrdiff_t, sizeof(In)>{});
    return read_with(stride);
  });
}

/// Converts one channel of one row into `out[0 .. image.width)`.
template <class Out>
void read_row(const ImageView& image, int y, int channel, Out* out) {
  const auto* first = static_cast<const std::byte*>(image.data) + y * image.row_stride;
  read_elements(first + channel * image.channel_stride, image.type, image.pixel_stride, image.width, out);
}

/// A rectangle of a view, in the same memory.
inline ImageView part_of(const ImageView& view, int row, int column, int height, int width) {
  ImageView part = view;
  part.data = static_cast<const std::byte*>(view.data) + row * view.row_stride + column * view.pixel_stride;
  part.height = height;
  part.width = width;
  return part;
}

/// One channel as a packed image.
template <class Out>
Image<Out> read_channel(const ImageView& image, int channel = 0) {
  Image<Out> plane(image.height, image.width);
  for (int y = 0; y < image.height; ++y) read_row(image, y, channel, plane.row(y));
  return plane;
}

}  // namespace mendfield::inline core
