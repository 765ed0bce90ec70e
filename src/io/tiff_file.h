// An open TIFF, for the reader and the writer.
#pragma once

#include <tiffio.h>

#include <array>
#include <memory>

#include "io/memory_file.h"

namespace mendfield::io {

/// It keeps the messages that libtiff would print. The file itself is not closed.
class Tiff {
 public:
  /// For reading.
  explicit Tiff(std::FILE* file);
  /// For writing.
  explicit Tiff(MemoryFile& file);
  Tiff(Tiff&&) = delete;

  operator TIFF*() const { return tiff_.get(); }

  /// Throws InvalidInput with libtiff's last error.
  void check(bool succeeded) const {
    require(succeeded, "the TIFF is damaged or unsupported: {}", error_.data());
  }

  template <class T>
  [[nodiscard]] T field(std::uint32_t tag, T otherwise = 0) const {
    TIFFGetField(tiff_.get(), tag, &otherwise);
    return otherwise;
  }

  /// Empty if the page lacks the tag.
  [[nodiscard]] std::string text(std::uint32_t tag) const;

 private:
  void open(const char* mode, thandle_t file, TIFFReadWriteProc read, TIFFReadWriteProc write,
            TIFFSeekProc seek, TIFFSizeProc size);

  std::array<char, 256> error_{};
  std::unique_ptr<TIFF, decltype(&TIFFCleanup)> tiff_{nullptr, TIFFCleanup};
};

}  // namespace mendfield::io
