#include "compute/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "compute/aligned.h"
#include "compute/parallel.h"

namespace mendfield::inline compute {
namespace {

constexpr std::size_t kHugePage = std::size_t{1} << 21U;

/// A first touch of 4 KiB pages costs more than a pass of the solver over them. The advice is only a hint.
void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) {
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace

void* allocate_host(std::size_t bytes) {
  void* memory = ::operator new(bytes, AlignedAllocator<std::byte>::kAlignment);
  prefer_huge_pages(memory, bytes);
  return memory;
}

void release_host(void* memory) noexcept {
  ::operator delete(memory, AlignedAllocator<std::byte>::kAlignment);
}

void zero_host(void* memory, std::size_t bytes) {
  parallel_ranges(static_cast<std::int64_t>(bytes), kHugePage / 4, [&](std::int64_t begin, std::int64_t end) {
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
