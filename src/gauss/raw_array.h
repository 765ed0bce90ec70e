// Working memory that starts uninitialised, so that the threads that fill it are the first to touch it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/aligned.h"
#include "core/parallel.h"

namespace mendfield {

/// Aligned for SIMD, with room to read one vector past the end.
template <class T>
class RawArray {
 public:
  RawArray() = default;
  explicit RawArray(std::size_t size) : elements_(AlignedAllocator<T>().allocate(size + kMaxLanes)) {}

  explicit operator bool() const { return elements_ != nullptr; }
  [[nodiscard]] T* data() { return elements_.get(); }
  [[nodiscard]] const T* data() const { return elements_.get(); }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }

 private:
  struct Release {
    void operator()(T* memory) const { AlignedAllocator<T>().deallocate(memory, 0); }
  };
  std::unique_ptr<T, Release> elements_;
};

/// One buffer for each thread of the current job, made when the thread first asks.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::size_t size) : size_(size), buffers_(thread_count()) {}

  T* mine() {
    RawArray<T>& buffer = buffers_[thread_index()];
    if (!buffer) buffer = RawArray<T>(size_);
    return buffer.data();
  }

 private:
  std::size_t size_;
  std::vector<RawArray<T>> buffers_;
};

}  // namespace mendfield
