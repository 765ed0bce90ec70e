#pragma once

#include <algorithm>

#include "core/file.h"

namespace mendfield::io {

/// What an encoder writes to when it goes back to fill in offsets.
struct MemoryFile {
  void write(const void* data, std::size_t size) {
    bytes.resize(std::max(bytes.size(), position + size));
    std::copy_n(static_cast<const std::byte*>(data), size, bytes.data() + position);
    position += size;
  }

  Bytes bytes;
  std::size_t position = 0;
};

}  // namespace mendfield::io
