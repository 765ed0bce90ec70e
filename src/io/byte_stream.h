// Bytes that are read in order, and unpacked on the way.
#pragma once

#include <memory>

#include "core/file.h"

struct z_stream_s;

namespace mendfield::io {

/// Deflated data unpacks to at most so many times its size.
inline constexpr std::int64_t kBestDeflateRatio = 1032;

/// Each member throws InvalidInput if the data is damaged or ends too soon.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual void read(std::span<std::byte> bytes) = 0;
  /// Of packed data, this knows only the most that it could unpack to.
  virtual void require_left(std::int64_t count) const = 0;
};

/// A file from its current position on.
class ByteStream final : public ByteSource {
 public:
  enum class Packing { none, gzip };

  explicit ByteStream(std::FILE* file, Packing packing = Packing::none);

  void read(std::span<std::byte> bytes) override;
  void require_left(std::int64_t count) const override;
  void skip(std::int64_t count);
  /// Reads on to the end of packed data, where gzip keeps its checksum.
  void finish();

 private:
  struct EndInflating {
    void operator()(z_stream_s* stream) const;
  };

  /// Returns how many bytes came, which is fewer only at the end of the packed data.
  std::size_t inflate_into(std::span<std::byte> bytes);

  std::FILE* file_;
  std::unique_ptr<z_stream_s, EndInflating> stream_;
  Bytes packed_;
};

Bytes gzip(std::span<const std::byte> bytes);

}  // namespace mendfield::io
