// What every back end supplies besides its kernels: memory, copies and waiting. Work is queued in order.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "compute/address.h"
#include "mendfield/image.h"

namespace mendfield::inline compute {

/// Throws, naming the cause, unless this build and this machine can run jobs on the device.
void require_device(Device device);

/// Aligned for SIMD. Throws Error if the device's memory is full.
void* allocate(Device device, std::size_t bytes);
void release(Device device, void* memory) noexcept;
void zero_bytes(Device device, void* memory, std::size_t bytes);
/// Host memory may be used again as soon as this returns.
void copy_bytes(Device from_device, const void* from, Device to_device, void* to, std::size_t bytes);
/// Returns when all queued work is done, and throws Error if any failed.
void finish(Device device);

/// As Buffer, for memory that only kernels touch.
template <class T>
class DeviceBuffer {
 public:
  Address<T> uninitialised(Device device, std::size_t count) {
    if (count > capacity_ || device != this->device()) {
      capacity_ = 0;
      memory_.reset();
      memory_ = {static_cast<T*>(allocate(device, count * sizeof(T))), Release{device}};
      capacity_ = count;
    }
    return address();
  }
  Address<T> zeroed(Device device, std::size_t count) {
    zero_bytes(device, uninitialised(device, count).opaque(), count * sizeof(T));
    return address();
  }
  Address<T> upload(Device device, std::span<const T> values) {
    copy_bytes(Device::cpu, values.data(), device, uninitialised(device, values.size()).opaque(),
               values.size_bytes());
    return address();
  }
  void download(std::span<T> values) const {
    copy_bytes(device(), memory_.get(), Device::cpu, values.data(), values.size_bytes());
  }

  [[nodiscard]] Address<T> address() const { return Address<T>(memory_.get()); }
  [[nodiscard]] Device device() const { return memory_.get_deleter().device; }

 private:
  struct Release {
    Device device;
    void operator()(T* memory) const { release(device, memory); }
  };

  std::unique_ptr<T, Release> memory_{nullptr, Release{Device::cpu}};
  std::size_t capacity_ = 0;
};

}  // namespace mendfield::inline compute
