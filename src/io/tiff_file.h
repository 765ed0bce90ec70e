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
  template <class T>
  [[nodiscard]] std::vector<T> list(std::uint32_t tag) const {
    std::uint32_t count = 0;  // Or 16 bits, which are its first.
    const T* values = nullptr;
    const TIFFField* known = TIFFFindField(*this, tag, type_of<T>());
    if (known == nullptr || TIFFFieldPassCount(known) == 0 || TIFFGetField(*this, tag, &count, &values) == 0)
      return {};
    return {values, values + count};
  }

  /// For tags that libtiff may not know. Each leaves an empty value out.
  void set_text(std::uint32_t tag, const std::string& text) const {
    if (!text.empty()) set_values(tag, TIFF_ASCII, text.c_str(), text.size() + 1);
  }
  template <class T>
  void set_list(std::uint32_t tag, const std::vector<T>& values) const {
    if (!values.empty()) set_values(tag, type_of<T>(), values.data(), values.size());
  }

 private:
  template <class T>
  static constexpr TIFFDataType type_of() {
    return std::is_same_v<T, char> ? TIFF_ASCII : std::is_same_v<T, double> ? TIFF_DOUBLE : TIFF_SHORT;
  }
  void set_values(std::uint32_t tag, TIFFDataType type, const void* values, std::size_t count) const;
  void open(const char* mode, thandle_t file, TIFFReadWriteProc read, TIFFReadWriteProc write,
            TIFFSeekProc seek, TIFFSizeProc size);

  std::array<char, 256> error_{};
  std::unique_ptr<TIFF, decltype(&TIFFCleanup)> tiff_{nullptr, TIFFCleanup};
};

}  // namespace mendfield::io
