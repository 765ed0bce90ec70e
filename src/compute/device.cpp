#include "compute/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "compute/buffer.h"
#include "compute/gpu.h"
#include "mendfield/run.h"

namespace mendfield {
inline namespace compute {
namespace gpu {
namespace {

thread_local const StreamScope* innermost_scope = nullptr;

}  // namespace

StreamScope::StreamScope(void* stream, std::optional<int> home) : stream_(stream), outer_(innermost_scope) {
  if (home && home != current_index()) {
    finish(stream);
    callers_gpu_ = current_index();
    stream_ = nullptr;
    select(*home);
  }
  innermost_scope = this;
}

StreamScope::~StreamScope() {
  innermost_scope = outer_;
  if (callers_gpu_) select(*callers_gpu_);
}

bool StreamScope::active() { return innermost_scope != nullptr; }
void* StreamScope::stream() { return active() ? innermost_scope->stream_ : nullptr; }

Activity& activity() {
  thread_local Activity own;
  return own;
}

std::string full_memory_message(std::size_t wanted, std::size_t free, std::size_t total) {
  constexpr double kMebibyte = 1 << 20;
  return fmt::format("the GPU's memory is full: the job needs {:.0f} MiB more, and {:.0f} of {:.0f} are free",
                     wanted / kMebibyte, free / kMebibyte, total / kMebibyte);
}

}  // namespace gpu

void require_device(Device device) {
  if (device == Device::cuda) gpu::require_usable();
}

void* allocate(Device device, std::size_t bytes) {
  return device == Device::cpu ? allocate_host(bytes) : gpu::allocate(std::max<std::size_t>(bytes, 1));
}

void release(Device device, void* memory) noexcept {
  if (device == Device::cpu) return release_host(memory);
  if (memory != nullptr) gpu::release(memory);
}

void zero_bytes(Device device, void* memory, std::size_t bytes) {
  if (device == Device::cpu) return zero_host(memory, bytes);
  if (bytes == 0) return;
  gpu::activity().launched();
  gpu::zero(memory, bytes);
}

void copy_bytes(Device from_device, const void* from, Device to_device, void* to, std::size_t bytes) {
  if (bytes == 0) return;
  if (from_device == Device::cpu && to_device == Device::cpu) {
    std::memcpy(to, from, bytes);
  } else {
    to_device == Device::cpu ? gpu::activity().waited() : gpu::activity().launched();
    gpu::copy(from_device, from, to_device, to, bytes);
  }
}

void finish(Device device) {
  if (device == Device::cpu) return;
  gpu::activity().waited();
  gpu::finish(gpu::StreamScope::stream());
}

}  // namespace compute

void release_gpu_memory() { gpu::release_unused(); }

}  // namespace mendfield
