// A caller's image as kernels read it.
#pragma once

#include <cstdint>
#include <string_view>

#include "compute/device.h"

namespace mendfield::inline compute {

/// An ImageView of any element type and strides, whose elements are aligned and on the job's device.
struct DeviceImage {
  Address<const std::byte> data;
  ElementType type = ElementType::float32;
  int height = 0;
  int width = 0;
  int channels = 1;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t pixel_stride = 0;
  std::ptrdiff_t channel_stride = 0;

  [[nodiscard]] MENDFIELD_ANYWHERE bool given() const { return static_cast<bool>(data); }

  /// `memory` is where it lies.
  [[nodiscard]] ImageView view(Device memory) const {
    return given() ? ImageView{data.opaque(), type,         height,         width, channels,
                               row_stride,    pixel_stride, channel_stride, memory}
                   : ImageView{};
  }

  template <class Out = float>
  MENDFIELD_KERNEL Out operator()(int y, int x, int channel = 0) const {
    const void* at = &data[y * row_stride + x * pixel_stride + channel * channel_stride];
    if (type == ElementType::float32) return static_cast<Out>(*static_cast<const float*>(at));
    switch (type) {  // clang-format off
      case ElementType::uint8: return static_cast<Out>(*static_cast<const std::uint8_t*>(at));
      case ElementType::int8: return static_cast<Out>(+*static_cast<const std::int8_t*>(at));
      case ElementType::uint16: return static_cast<Out>(*static_cast<const std::uint16_t*>(at));
      case ElementType::int16: return static_cast<Out>(*static_cast<const std::int16_t*>(at));
      case ElementType::uint32: return static_cast<Out>(*static_cast<const std::uint32_t*>(at));
      case ElementType::int32: return static_cast<Out>(*static_cast<const std::int32_t*>(at));
      case ElementType::uint64: return static_cast<Out>(*static_cast<const std::uint64_t*>(at));
      case ElementType::int64: return static_cast<Out>(*static_cast<const std::int64_t*>(at));
      default: return static_cast<Out>(*static_cast<const double*>(at));
    }  // clang-format on
  }
};

/// Checks the view as `require_image` does, but allows GPU memory if `device` is cuda. An image that is
/// elsewhere, or not aligned, is first copied into `copy`. A view that is not given stays so.
DeviceImage device_image(std::string_view name, const ImageView& view, Device device,
                         DeviceBuffer<std::byte>& copy);

}  // namespace mendfield::inline compute
