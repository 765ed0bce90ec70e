#include "compute/buffer.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "compute/aligned.h"
#include "compute/parallel.h"
#include "core/platform.h"

namespace mendfield::inline compute {

void* allocate_host(std::size_t bytes) {
  void* memory = ::operator new(bytes, AlignedAllocator<std::byte>::kAlignment);
  // A first touch of 4 KiB pages costs more than a pass of the solver over them.
  platform::prefer_huge_pages(memory, bytes);
  return memory;
}

void release_host(void* memory) noexcept {
  ::operator delete(memory, AlignedAllocator<std::byte>::kAlignment);
}

void zero_host(void* memory, std::size_t bytes) {
  constexpr std::int64_t kBytesPerTask = 1 << 19;
  parallel_ranges(static_cast<std::int64_t>(bytes), kBytesPerTask, [&](std::int64_t begin, std::int64_t end) {
    std::memset(static_cast<std::byte*>(memory) + begin, 0, end - begin);
  });
}

void Storage::reserve(std::size_t bytes) {
  if (bytes <= capacity_) return;
  // As a vector does, so that a video whose holes keep growing seldom allocates.
  bytes = std::max(bytes, capacity_ + capacity_ / 2);
  memory_.reset();
  capacity_ = 0;
  memory_.reset(allocate_host(bytes));
  capacity_ = bytes;
}

}  // namespace mendfield::inline compute
