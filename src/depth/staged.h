// One of a result's images, for steps that run on the job's device and for those that need the host.
#pragma once

#include "compute/gpu.h"
#include "compute/pixels.h"
#include "core/check.h"

namespace mendfield::depth {

template <class T>
class Staged {
 public:
  /// On the CPU the pixels are those of `host`, and on a GPU they are a copy.
  Pixels<T> lay_out(Device device, Offset size, Image<T>& host) {
    device_ = device;
    host_ = &host;
    if (device == Device::cpu && pixels_of(host).size != size) host.assign(size.y, size.x);
    return pixels_ = device == Device::cpu ? pixels_of(host) : buffer_.uninitialised(device, size);
  }
  /// The same, but in the caller's GPU memory unless that is empty.
  Pixels<T> lay_out(Device device, Offset size, Image<T>& host, std::string_view name, std::span<T> callers) {
    if (callers.empty()) return lay_out(device, size, host);
    device_ = device;
    host_ = &host;
    pixels_ = {Address(callers.data()), size, size.x};
    require(std::ssize(callers) == pixels_.count(), "{} has room for {} values, and needs {}", name,
            callers.size(), pixels_.count());
    gpu::require_readable(name, callers.data());
    return pixels_;
  }
  Pixels<T> leave_out() { return pixels_ = {}; }

  /// Brings the host's image up to date, which waits for a GPU.
  void fetch() const {
    if (pixels_ && device_ != Device::cpu) download(device_, pixels_, *host_);
  }
  /// After the host has changed its image.
  void send() const {
    if (pixels_ && device_ != Device::cpu) upload(*host_, device_, pixels_);
  }

 private:
  Device device_ = Device::cpu;
  Image<T>* host_ = nullptr;
  Pixels<T> pixels_;
  PixelBuffer<T> buffer_;
};

inline void clear(Device device, Pixels<std::uint8_t> marks) {
  zero_bytes(device, marks.first.opaque(), marks.count());
}

/// What the steps on the host read and change.
struct HostMaps {
  Image<float>& depth;
  Image<float>& stddev;               ///< The model's own.
  const Image<std::uint8_t>& filled;  ///< 1 at the pixels that are to get an estimate.
};

}  // namespace mendfield::depth
