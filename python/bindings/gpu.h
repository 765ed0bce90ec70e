// GPU memory as Python holds it. mendfield/_gpu.py gives it a shape.
#pragma once

#include <span>

#include "bindings/support.h"
#include "core/check.h"

namespace mendfield::python {

struct GpuMemory {
  void* data = nullptr;
  nb::dlpack::dtype dtype;
  int gpu = 0;
  std::size_t writable_count = 0;  ///< Of elements. It is 0 in memory that another library lent.
  std::shared_ptr<void> owner;

  /// For a job's output. Booleans are uint8.
  template <class T>
  [[nodiscard]] std::span<T> elements() const {
    require(dtype == nb::dtype<T>() || (sizeof(T) == 1 && dtype == nb::dtype<bool>()),
            "the output has the wrong element type");
    return {static_cast<T*>(data), writable_count};
  }
};

}  // namespace mendfield::python
