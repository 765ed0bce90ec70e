// Memory that SIMD kernels can load whole vectors from.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace mendfield::inline compute {

/// Floats in the widest vector that kernels use: 64 bytes, which is also a cache line.
inline constexpr int kMaxLanes = 16;

template <class Integer>
constexpr Integer round_up_to_lanes(Integer count) {
  return (count + kMaxLanes - 1) / kMaxLanes * kMaxLanes;
}

template <class T>
struct AlignedAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{kMaxLanes * sizeof(float)};

  AlignedAllocator() = default;
  template <class Other>
  explicit AlignedAllocator(const AlignedAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), kAlignment)); }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, kAlignment); }
  bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

}  // namespace mendfield::inline compute
