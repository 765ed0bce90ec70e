// Two GPUs whose memory is the host's, for device code that runs on Thrust's TBB back end. They are strict
// where real ones are: fresh memory holds NaN, and a pointer to the host or to the other GPU is refused.
#include <cstring>
#include <map>
#include <mutex>

#include "compute/buffer.h"
#include "compute/gpu.h"
#include "core/check.h"

namespace mendfield::inline compute::gpu {
namespace {

constexpr std::size_t kCapacity = std::size_t{8} << 30U;

std::mutex blocks_mutex;
struct Block {
  std::size_t bytes;
  int gpu;
};
std::map<const std::byte*, Block> blocks;
thread_local int current_gpu = 0;

bool holds(const void* memory, std::size_t bytes) {
  const auto* first = static_cast<const std::byte*>(memory);
  const std::scoped_lock lock(blocks_mutex);
  auto block = blocks.upper_bound(first);
  if (block == blocks.begin()) return false;
  --block;
  return first + bytes <= block->first + block->second.bytes && block->second.gpu == current_gpu;
}

void require_side(Device device, const void* memory, std::size_t bytes) {
  if (holds(memory, bytes) != (device == Device::cuda)) throw Error("memory is not on the device named");
}

}  // namespace

void require_usable() {}

int count() { return 2; }
int current_index() { return current_gpu; }
void select(int index) noexcept { current_gpu = index; }

void require_readable(std::string_view name, const void* memory) {
  require(holds(memory, 1), "{} is said to be in GPU memory, and is not", name);
}

void* allocate(std::size_t bytes) {
  if (bytes > kCapacity) throw Error(full_memory_message(bytes, kCapacity, kCapacity));
  void* memory = std::memset(allocate_host(bytes), 0xFF, bytes);
  const std::scoped_lock lock(blocks_mutex);
  blocks[static_cast<std::byte*>(memory)] = {bytes, current_gpu};
  return memory;
}

void release(void* memory) noexcept {
  const std::scoped_lock lock(blocks_mutex);
  blocks.erase(static_cast<std::byte*>(memory));
  release_host(memory);
}

void release_unused() {}

void zero(void* memory, std::size_t bytes) {
  require_side(Device::cuda, memory, bytes);
  std::memset(memory, 0, bytes);
}

void copy(Device from_device, const void* from, Device to_device, void* to, std::size_t bytes) {
  require_side(from_device, from, bytes);
  require_side(to_device, to, bytes);
  std::memcpy(to, from, bytes);
}

void finish(void* /*stream*/) {}

}  // namespace mendfield::inline compute::gpu
