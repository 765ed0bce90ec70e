// Planar images on any device. Each channel is a plane of rows, with a margin of zeros round every image, so
// that a kernel can read its neighbours without a test.
#pragma once

#include <cstddef>

#include "compute/aligned.h"
#include "compute/device.h"
#include "compute/offset.h"
#include "compute/pixels.h"

namespace mendfield::inline compute {

/// The farthest that a kernel may look from its pixel along either axis.
inline constexpr int kMargin = 6;

/// One or more images of one size.
struct Raster {
  int images = 1;
  int height = 0;
  int width = 0;

  /// Floats from a row to the next. A row's right margin is the next row's left one, and an odd number of
  /// cache lines keeps rows from competing for the same cache sets.
  [[nodiscard]] int pitch() const { return round_up_to_lanes(width + kMargin) | kMaxLanes; }
  [[nodiscard]] std::ptrdiff_t pixel_count() const { return std::ptrdiff_t{images} * height * width; }
  [[nodiscard]] Raster halved() const { return {images, (height + 1) / 2, (width + 1) / 2}; }
  bool operator==(const Raster&) const = default;
};

/// Where a kernel is at work, in images of this height and width.
struct Position {
  int image = 0;
  int y = 0;
  int x = 0;
  int height = 0;
  int width = 0;
};

/// Some planes of a raster, or a window on them: the last few rows, which take turns in the same memory.
struct PlaneView {
  Address<float> first{};
  int channels = 0;
  int pitch = 0;
  /// Row y is stored in row y & row_mask. With -4, each four rows are one.
  int row_mask = -1;
  std::ptrdiff_t image_stride = 0;
  std::ptrdiff_t channel_stride = 0;

  MENDFIELD_ANYWHERE explicit operator bool() const { return static_cast<bool>(first); }

  [[nodiscard]] MENDFIELD_ANYWHERE std::ptrdiff_t index(int channel, int image, int y, int x) const {
    return channel * channel_stride + image * image_stride + std::ptrdiff_t{y & row_mask} * pitch + x;
  }
  /// No view stays no view, and so does one from a negative channel.
  [[nodiscard]] PlaneView slice(int channel, int count = 1) const {
    if (!first || channel < 0 || count == 0) return {};
    return {first + channel * channel_stride, count, pitch, row_mask, image_stride, channel_stride};
  }
  /// One channel of a raster of one image, whose rows are all there.
  [[nodiscard]] Pixels<float> pixels(const Raster& raster, int channel = 0) const {
    return first ? Pixels<float>{first + channel * channel_stride, {raster.height, raster.width}, pitch}
                 : Pixels<float>{};
  }
  /// For planes on the CPU alone.
  [[nodiscard]] float* host_row(int channel, int image, int y) const {
    return static_cast<float*>(first.opaque()) + index(channel, image, y, 0);
  }
};

/// Hands out planes from one block of memory, which it keeps from one use to the next.
class PlaneStore {
 public:
  /// Without `zeroed`, planes start with any content, so only pixels that were written may be read.
  explicit PlaneStore(bool zeroed = true) : zeroed_(zeroed) {}

  /// Calls `take_all()`, whose calls of `take` ask for the planes. It calls it again if it had to find more
  /// memory. The planes hold zeros unless the same ones were asked for last time; then they are unchanged.
  template <class TakeAll>
  void lay_out(Device device, const TakeAll& take_all) {
    begin();
    take_all();
    if (settle(device)) return;
    begin();
    take_all();
  }

  /// All rows, or a window that holds at least `window_rows` rows of one image.
  PlaneView take(const Raster& raster, int channels, int window_rows = 0);

  void clear();

 private:
  void begin();
  /// Whether the views that were handed out are good.
  bool settle(Device device);

  bool zeroed_;
  DeviceBuffer<float> memory_;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  std::size_t layout_ = 0;  // A hash of what was asked for.
  std::size_t settled_layout_ = 0;
};

}  // namespace mendfield::inline compute
