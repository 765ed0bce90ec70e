#include "compute/device.h"

#include <cstring>

#include "compute/buffer.h"
#include "core/check.h"

namespace mendfield::inline compute {

void require_device(Device device) {
  require(device == Device::cpu, "device is cuda, and this build has no CUDA support");
}

void* allocate(Device device, std::size_t bytes) {
  require_device(device);
  return allocate_host(bytes);
}

void release(Device /*device*/, void* memory) noexcept { release_host(memory); }

void zero_bytes(Device /*device*/, void* memory, std::size_t bytes) { zero_host(memory, bytes); }

void copy_bytes(Device /*from_device*/, const void* from, Device /*to_device*/, void* to, std::size_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

void finish(Device /*device*/) {}

}  // namespace mendfield::inline compute
