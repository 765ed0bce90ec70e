#pragma once

#include <cstddef>
#include <vector>

#include "compute/buffer.h"
#include "compute/parallel.h"

namespace mendfield::inline compute {

/// One buffer for each thread of the current job, made when the thread first asks.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::size_t size) : size_(size), buffers_(thread_count()) {}

  T* mine() {
    Buffer<T>& buffer = buffers_[thread_index()];
    if (!buffer) buffer = Buffer<T>(size_);
    return buffer.data();
  }

 private:
  std::size_t size_;
  std::vector<Buffer<T>> buffers_;
};

}  // namespace mendfield::inline compute
