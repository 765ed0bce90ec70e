// A file's bytes from its current position on, unpacked as they are read.
#pragma once

#include <memory>

#include "core/file.h"

struct z_stream_s;

namespace mendfield::io {

class ByteStream {
 public:
  enum class Packing { none, deflate, gzip };

  explicit ByteStream(std::FILE* file, Packing packing = Packing::none, bool checked = false);

  /// Each throws InvalidInput if the data is damaged or ends too soon.
  void read(std::span<std::byte> bytes);
  void skip(std::int64_t count);
  /// Of packed data, this knows only the most that the rest of the file could unpack to.
  void require_left(std::int64_t count) const;
  /// Reads on to the end of packed data, where gzip keeps its checksum.
  void finish();
  /// The CRC-32 of what was read. Only a stream that is `checked` keeps it.
  [[nodiscard]] std::uint32_t checksum() const { return checksum_.value(); }

 private:
  struct EndInflating {
    void operator()(z_stream_s* stream) const;
  };

  /// Returns how many bytes came, which is fewer only at the end of the packed data.
  std::size_t inflate_into(std::span<std::byte> bytes);

  std::FILE* file_;
  std::unique_ptr<z_stream_s, EndInflating> stream_;
  Bytes packed_;
  std::optional<std::uint32_t> checksum_;
};

Bytes gzip(std::span<const std::byte> bytes);

}  // namespace mendfield::io
