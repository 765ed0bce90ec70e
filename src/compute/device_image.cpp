#include "compute/device_image.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "compute/buffer.h"
#include "compute/gpu.h"
#include "compute/parallel.h"
#include "core/elements.h"

namespace mendfield::inline compute {
namespace {

DeviceImage image_at(const void* first, const ImageView& view) {
  return {Address(static_cast<const std::byte*>(first)),
          view.type,
          view.height,
          view.width,
          view.channels,
          view.row_stride,
          view.pixel_stride,
          view.channel_stride};
}

/// The offsets in bytes of the lowest element, and of the end of the highest.
std::pair<std::ptrdiff_t, std::ptrdiff_t> extent_of(const ImageView& view, std::ptrdiff_t element) {
  std::pair<std::ptrdiff_t, std::ptrdiff_t> extent{0, element};
  for (const std::ptrdiff_t reach :
       {(view.height - 1) * view.row_stride, (view.width - 1) * view.pixel_stride,
        (view.channels - 1) * view.channel_stride}) {
    (reach < 0 ? extent.first : extent.second) += reach;
  }
  return extent;
}

DeviceImage upload_packed(ImageView view, std::ptrdiff_t element, Device device,
                          DeviceBuffer<std::byte>& copy) {
  const std::ptrdiff_t pixel = element * view.channels;
  const Buffer<std::byte> packed(view.pixel_count() * pixel);
  parallel_rows(view.height, view.width, [&](int y) {
    std::byte* out = &packed[pixel * y * view.width];
    for (int x = 0; x < view.width; ++x) {
      const auto* in = static_cast<const std::byte*>(view.data) + y * view.row_stride + x * view.pixel_stride;
      for (int c = 0; c < view.channels; ++c, out += element) {
        std::memcpy(out, in + c * view.channel_stride, element);
      }
    }
  });
  view.row_stride = pixel * view.width;
  view.pixel_stride = pixel;
  view.channel_stride = element;
  return image_at(copy.upload(device, {packed.data(), &packed[view.pixel_count() * pixel]}).opaque(), view);
}

}  // namespace

DeviceImage device_image(std::string_view name, const ImageView& view, Device device,
                         DeviceBuffer<std::byte>& copy) {
  if (!view.given()) return {};
  ImageView checked = view;
  if (device == Device::cuda) checked.memory = Device::cpu;
  require_image(name, checked);

  const auto element = static_cast<std::ptrdiff_t>(element_size(view.type));
  const std::ptrdiff_t strides = view.row_stride | view.pixel_stride | view.channel_stride;
  const bool aligned = (reinterpret_cast<std::intptr_t>(view.data) | strides) % element == 0;
  if (view.memory == Device::cuda) {
    gpu::require_readable(name, view.data);
    require(aligned, "{} is in GPU memory, and its elements are not aligned", name);
  }
  if (view.memory == device && aligned) return image_at(view.data, view);

  // One transfer of everything between the first element and the last, unless most of that is gaps.
  const auto [begin, end] = extent_of(view, element);
  if (!aligned || end - begin > 2 * element * view.pixel_count() * view.channels) {
    return upload_packed(view, element, device, copy);
  }
  const auto* first = static_cast<const std::byte*>(view.data);
  return image_at((copy.upload(device, {first + begin, first + end}) + -begin).opaque(), view);
}

}  // namespace mendfield::inline compute
