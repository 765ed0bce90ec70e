// Images go in as `ImageView`, which owns nothing, and come out as `Image`, which owns its pixels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace mendfield {

/// Where memory lives, or where a job runs.
enum class Device { cpu, cuda };

/// Elements are in the machine's byte order. Booleans are `uint8`.
enum class ElementType { uint8, int8, uint16, int16, uint32, int32, uint64, int64, float32, float64 };

template <class T>
consteval ElementType element_type_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8);
  using enum ElementType;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? float32 : float64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? int8 : uint8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? int16 : uint16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? int32 : uint32;
  return std::is_signed_v<T> ? int64 : uint64;
}

/// A read-only height x width x channels array. The default view means "not given".
struct ImageView {
  const void* data = nullptr;  ///< Element (0, 0, 0).
  ElementType type = ElementType::float32;
  int height = 0;
  int width = 0;
  int channels = 1;
  std::ptrdiff_t row_stride = 0;  ///< Strides are in bytes, and may be negative or zero.
  std::ptrdiff_t pixel_stride = 0;
  std::ptrdiff_t channel_stride = 0;
  Device memory = Device::cpu;

  /// A view of rows without gaps, with each pixel's channels side by side.
  template <class T>
  static ImageView packed(const T* data, int height, int width, int channels = 1) {
    constexpr std::ptrdiff_t size = sizeof(T);
    return {data,     element_type_of<T>(),    height,          width,
            channels, size * channels * width, size * channels, size};
  }

  [[nodiscard]] bool given() const { return data != nullptr || height != 0 || width != 0; }
  [[nodiscard]] std::int64_t pixel_count() const { return std::int64_t{height} * width; }
};

/// A packed height x width x channels array.
template <class T>
class Image {
 public:
  Image() = default;
  Image(int height, int width, int channels = 1, T value = T{}) { assign(height, width, channels, value); }

  /// Sets the size and every element, and reuses the memory if it is large enough.
  void assign(int height, int width, int channels = 1, T value = T{}) {
    elements_.assign(static_cast<std::size_t>(height) * width * channels, value);
    height_ = height;
    width_ = width;
    channels_ = channels;
  }

  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int channels() const { return channels_; }
  [[nodiscard]] bool empty() const { return elements_.empty(); }

  [[nodiscard]] std::span<T> elements() { return elements_; }
  [[nodiscard]] std::span<const T> elements() const { return elements_; }
  [[nodiscard]] T* row(int y) { return elements_.data() + offset(y, 0, 0); }
  [[nodiscard]] const T* row(int y) const { return elements_.data() + offset(y, 0, 0); }
  T& operator()(int y, int x, int channel = 0) { return elements_[offset(y, x, channel)]; }
  const T& operator()(int y, int x, int channel = 0) const { return elements_[offset(y, x, channel)]; }

  /// An empty image gives the view that means "not given".
  [[nodiscard]] ImageView view() const {
    return empty() ? ImageView{} : ImageView::packed(elements_.data(), height_, width_, channels_);
  }
  operator ImageView() const {
    return view();
  }  // NOLINT(google-explicit-constructor): like string to string_view

  bool operator==(const Image&) const = default;

 private:
  [[nodiscard]] std::size_t offset(int y, int x, int channel) const {
    return (static_cast<std::size_t>(y) * width_ + x) * channels_ + channel;
  }

  int height_ = 0;
  int width_ = 0;
  int channels_ = 1;
  std::vector<T> elements_;
};

}  // namespace mendfield
