#include "compute/raster.h"

#include <bit>
#include <utility>

namespace mendfield::inline compute {

PlaneView PlaneStore::take(const Raster& raster, int channels, int window_rows) {
  if (channels == 0) return {};
  const std::ptrdiff_t pitch = raster.pitch();
  PlaneView view{.channels = channels, .pitch = raster.pitch()};
  // Kernels that halve a plane read up to two vectors past a row's end.
  std::ptrdiff_t guard = std::ptrdiff_t{2} * kMaxLanes;
  if (window_rows > 0) {
    const auto rows = static_cast<int>(std::bit_ceil(static_cast<unsigned>(window_rows)));
    view.row_mask = rows - 1;
    view.channel_stride = rows * pitch;
  } else {
    view.image_stride = (raster.height + kMargin) * pitch;
    view.channel_stride = raster.images * view.image_stride | kMaxLanes;
    guard += kMargin * pitch;
  }
  const std::size_t first = size_ + guard;
  size_ = first + channels * view.channel_stride + std::ptrdiff_t{2} * kMaxLanes;
  for (const int number : {raster.images, raster.height, raster.width, channels, window_rows}) {
    layout_ = (layout_ ^ number) * 0x100000001B3;
  }
  if (size_ <= capacity_) view.first = memory_.address() + static_cast<std::ptrdiff_t>(first);
  return view;
}

void PlaneStore::clear() {
  if (size_ > 0) memory_.zeroed(memory_.device(), size_);
}

void PlaneStore::begin() {
  size_ = 0;
  layout_ = 1;
}

bool PlaneStore::settle(Device device) {
  const bool fits = size_ <= capacity_ && device == memory_.device();
  if (!fits) {
    capacity_ = 0;
    memory_.uninitialised(device, size_);
    capacity_ = size_;
  }
  if ((std::exchange(settled_layout_, layout_) != layout_ || !fits) && zeroed_) clear();
  return fits;
}

}  // namespace mendfield::inline compute
