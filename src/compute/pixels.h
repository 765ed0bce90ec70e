// Plain images on any device, for kernels that take one pixel at a time.
#pragma once

#include <algorithm>
#include <span>

#include "compute/device.h"
#include "compute/offset.h"
#include "compute/parallel.h"
#include "compute/vectorise.h"

namespace mendfield::inline compute {

/// Rows of pixels that start `pitch` elements apart.
template <class T>
struct Pixels {
  Address<T> first{};
  Offset size{};
  std::ptrdiff_t pitch = 0;

  MENDFIELD_ANYWHERE explicit operator bool() const { return static_cast<bool>(first); }
  // NOLINTNEXTLINE(google-explicit-constructor): adds const
  MENDFIELD_ANYWHERE operator Pixels<const T>() const { return {first, size, pitch}; }

  MENDFIELD_KERNEL T& operator()(int y, int x) const { return first[y * pitch + x]; }
  MENDFIELD_KERNEL T& operator()(Offset p) const { return first[p.y * pitch + p.x]; }

  [[nodiscard]] constexpr bool contains(Offset p) const {
    return p.y >= 0 && p.x >= 0 && p.y < size.y && p.x < size.x;
  }
  [[nodiscard]] std::int64_t count() const { return std::int64_t{size.y} * size.x; }
  /// No image stays no image.
  [[nodiscard]] Pixels part(Offset corner, Offset part_size) const {
    return first ? Pixels{first + (corner.y * pitch + corner.x), part_size, pitch} : Pixels{};
  }
  /// `memory` is where the pixels lie.
  [[nodiscard]] ImageView view(Device memory) const {
    if (!first) return {};
    ImageView image = ImageView::packed(static_cast<const T*>(first.opaque()), size.y, size.x);
    image.row_stride = pitch * static_cast<std::ptrdiff_t>(sizeof(T));
    image.memory = memory;
    return image;
  }
};

template <class T>
Pixels<T> pixels_of(Image<T>& image) {
  return {Address<T>(image.empty() ? nullptr : image.row(0)), {image.height(), image.width()}, image.width()};
}
template <class T>
Pixels<const T> pixels_of(const Image<T>& image) {
  return pixels_of(const_cast<Image<T>&>(image));
}

/// Packed pixels whose memory is kept from one use to the next.
template <class T>
class PixelBuffer {
 public:
  Pixels<T> uninitialised(Device device, Offset size) {
    return {memory_.uninitialised(device, std::size_t{1} * size.y * size.x), size, size.x};
  }

 private:
  DeviceBuffer<T> memory_;
};

/// A kernel that does the work of many pixels in one call says so with this constant, so that fewer rows are
/// worth a task.
template <class Kernel>
constexpr int pixels_of_work() {
  if constexpr (requires { Kernel::kPixelsOfWork; }) return Kernel::kPixelsOfWork;
  return 1;
}

/// A kernel may have a `run_whole_row(kernel, y)` beside it, which does the same for a whole row in loops
/// that become SIMD code.
template <class Kernel>
void for_pixels_on_cpu(Offset size, const Kernel& kernel) {
  constexpr int kEnough = 1 << 16;
  parallel_rows(
      size.y, std::min(size.x, kEnough) * pixels_of_work<Kernel>(), [&kernel, width = size.x](int y) {
        if constexpr (requires { run_whole_row(kernel, y); }) {
          run_whole_row(kernel, y);
        } else {
          with_wide_vectors([&kernel, y, width] {
            const Kernel own =
                kernel;  // NOLINT(performance-unnecessary-copy-initialization): no store can change it
            for (int x = 0; x < width; ++x) own(y, x);
          });
        }
      });
}

/// Calls `kernel(y, x)` for each pixel, in any order. On a GPU it only queues that, through the
/// `run_on_gpu(kernel, size)` that the kernel's own folder defines.
template <class Kernel>
void for_pixels(Device device, Offset size, const Kernel& kernel) {
  device == Device::cpu ? for_pixels_on_cpu(size, kernel) : run_on_gpu(kernel, size);
}

/// Waits for the device. The pixels must be packed.
template <class T>
void download(Device device, Pixels<T> pixels, Image<std::remove_const_t<T>>& image) {
  if (pixels_of(image).size != pixels.size) image.assign(pixels.size.y, pixels.size.x);
  copy_bytes(device, pixels.first.opaque(), Device::cpu, image.elements().data(),
             image.elements().size_bytes());
}

/// Into packed pixels of the image's size.
template <class T>
void upload(const Image<T>& image, Device device, Pixels<T> pixels) {
  copy_bytes(Device::cpu, image.elements().data(), device, pixels.first.opaque(),
             image.elements().size_bytes());
}

/// The pixels where host code can read them: in place on the CPU, and otherwise in `copy`.
template <class T>
Pixels<const T> on_host(Device device, Pixels<const T> pixels, Image<T>& copy) {
  if (device == Device::cpu) return pixels;
  download(device, pixels, copy);
  return pixels_of(copy);
}

}  // namespace mendfield::inline compute
