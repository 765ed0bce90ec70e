#include "io/byte_stream.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <new>

#include "core/scope_exit.h"

namespace mendfield::io {
namespace {

/// zlib counts in 32 bits, so large arrays pass through it in pieces.
constexpr std::size_t kZlibPiece = std::size_t{1} << 16U;
constexpr int kGzipWindowBits = MAX_WBITS + 16;

}  // namespace

void ByteStream::EndInflating::operator()(z_stream_s* stream) const {
  inflateEnd(std::unique_ptr<z_stream>(stream).get());
}

ByteStream::ByteStream(std::FILE* file, Packing packing) : file_(file) {
  if (packing == Packing::none) return;
  stream_.reset(std::make_unique<z_stream>().release());
  packed_.resize(kZlibPiece);
  if (inflateInit2(stream_.get(), kGzipWindowBits) != Z_OK) throw std::bad_alloc();
}

std::size_t ByteStream::inflate_into(std::span<std::byte> bytes) {
  stream_->next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream_->avail_out = static_cast<uInt>(bytes.size());
  for (int status = Z_OK; stream_->avail_out > 0 && status != Z_STREAM_END;) {
    if (stream_->avail_in == 0) {
      stream_->next_in = reinterpret_cast<const Bytef*>(packed_.data());
      stream_->avail_in = static_cast<uInt>(std::fread(packed_.data(), 1, packed_.size(), file_));
    }
    status = inflate(stream_.get(), Z_NO_FLUSH);
    require(status != Z_BUF_ERROR, "the file is cut short");
    require(status == Z_OK || status == Z_STREAM_END, "the compressed data is damaged");
  }
  return bytes.size() - stream_->avail_out;
}

void ByteStream::read(std::span<std::byte> bytes) {
  if (!stream_) read_exactly(file_, bytes);
  for (std::size_t done = 0; stream_ && done < bytes.size();) {
    const std::size_t wanted = std::min(bytes.size() - done, kZlibPiece);
    const std::size_t got = inflate_into(bytes.subspan(done, wanted));
    // Tools that compress in parallel write several gzip members in a row.
    if (got < wanted) inflateReset(stream_.get());
    done += got;
  }
}

void ByteStream::skip(std::int64_t count) {
  std::array<std::byte, 4096> unused{};
  for (; count > 0; count -= std::ssize(unused))
    read(std::span(unused).first(std::min<std::int64_t>(count, unused.size())));
}

void ByteStream::require_left(std::int64_t count) const {
  require_bytes_left(
      file_, stream_ ? std::max<std::int64_t>(count / kBestDeflateRatio - std::ssize(packed_), 0) : count);
}

void ByteStream::finish() {
  std::array<std::byte, 4096> unused{};
  while (stream_ && inflate_into(unused) == unused.size()) {
  }
}

Bytes gzip(std::span<const std::byte> bytes) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, kMemoryLevel, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const ScopeExit end([&] { deflateEnd(&stream); });
  Bytes packed;
  Bytes piece(kZlibPiece);
  for (int status = Z_OK; status != Z_STREAM_END;) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
      stream.avail_in = static_cast<uInt>(std::min(bytes.size(), kZlibPiece));
      bytes = bytes.subspan(stream.avail_in);
    }
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = static_cast<uInt>(piece.size());
    status = deflate(&stream, bytes.empty() ? Z_FINISH : Z_NO_FLUSH);
    append(packed, std::span(piece).first(piece.size() - stream.avail_out));
  }
  return packed;
}

}  // namespace mendfield::io
