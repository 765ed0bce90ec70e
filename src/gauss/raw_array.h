// Working memory that starts uninitialised, so that the threads that fill it are the first to touch it.
#pragma once

#include <cstddef>
#include <vector>

#include "core/aligned.h"
#include "core/buffer.h"
#include "core/parallel.h"

namespace mendfield {

/// Aligned for SIMD, with room to read one vector past the end.
template <class T>
class RawArray {
 public:
  RawArray() = default;
  explicit RawArray(std::size_t size) { storage_.reserve((size + kMaxLanes) * sizeof(T)); }

  explicit operator bool() const { return storage_.data() != nullptr; }
  [[nodiscard]] T* data() { return static_cast<T*>(storage_.data()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(storage_.data()); }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }

 private:
  Storage storage_;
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
