// Working memory that is kept from one use to the next.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

#include "compute/aligned.h"

namespace mendfield::inline compute {

/// Aligned for SIMD.
void* allocate_host(std::size_t bytes);
void release_host(void* memory) noexcept;
/// Runs on all threads.
void zero_host(void* memory, std::size_t bytes);

/// Aligned, untyped memory that only ever grows.
class Storage {
 public:
  /// The content is unspecified afterwards.
  void reserve(std::size_t bytes);
  [[nodiscard]] void* data() const { return memory_.get(); }

 private:
  struct Release {
    void operator()(void* memory) const { release_host(memory); }
  };

  std::unique_ptr<void, Release> memory_;
  std::size_t capacity_ = 0;
};

/// Unlike a vector, it never writes to its elements unasked, so the threads that fill it are the first to
/// touch it. It is aligned for SIMD, with room to read one vector past the end.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(std::size_t count) { uninitialised(count); }

  T* uninitialised(std::size_t count) {
    storage_.reserve((count + kMaxLanes) * sizeof(T));
    return data();
  }
  T* zeroed(std::size_t count) {
    zero_host(uninitialised(count), count * sizeof(T));
    return data();
  }

  explicit operator bool() const { return data() != nullptr; }
  [[nodiscard]] T* data() const { return static_cast<T*>(storage_.data()); }
  T& operator[](std::size_t i) const { return data()[i]; }

 private:
  Storage storage_;
};

}  // namespace mendfield::inline compute
