#include "io/tiff_file.h"

#include "core/platform.h"

namespace mendfield::io {
namespace {

tmsize_t move_no_bytes(thandle_t /*file*/, void* /*data*/, tmsize_t /*size*/) { return 0; }

}  // namespace

Tiff::Tiff(std::FILE* file) {
  const auto read = [](thandle_t handle, void* data, tmsize_t size) {
    return static_cast<tmsize_t>(std::fread(data, 1, size, static_cast<std::FILE*>(handle)));
  };
  const auto seek = [](thandle_t handle, toff_t offset, int from) -> toff_t {
    auto* stream = static_cast<std::FILE*>(handle);
    return platform::seek(stream, static_cast<std::int64_t>(offset), from) ? platform::tell(stream) : -1;
  };
  const auto size = [](thandle_t handle) -> toff_t {
    auto* stream = static_cast<std::FILE*>(handle);
    return platform::tell(stream) + bytes_left(stream);
  };
  open("rm", file, read, move_no_bytes, seek, size);
}

Tiff::Tiff(MemoryFile& file) {
  const auto write = [](thandle_t handle, void* data, tmsize_t size) {
    static_cast<MemoryFile*>(handle)->write(data, size);
    return size;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int from) -> toff_t {
    auto& memory = *static_cast<MemoryFile*>(handle);
    if (from != SEEK_CUR) memory.position = from == SEEK_END ? memory.bytes.size() : 0;
    return memory.position += offset;
  };
  const auto size = [](thandle_t handle) -> toff_t { return static_cast<MemoryFile*>(handle)->bytes.size(); };
  open("w", &file, move_no_bytes, write, seek, size);
}

void Tiff::open(const char* mode, thandle_t file, TIFFReadWriteProc read, TIFFReadWriteProc write,
                TIFFSeekProc seek, TIFFSizeProc size) {
  const auto keep = [](TIFF*, void* kept, const char* /*part*/, const char* format, va_list values) {
    std::vsnprintf(static_cast<char*>(kept), sizeof error_, format, values);
    return 1;
  };
  const auto ignore = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep, error_.data());
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore, nullptr);
  const auto close = [](thandle_t) { return 0; };
  tiff_.reset(
      TIFFClientOpenExt("", mode, file, read, write, seek, close, size, nullptr, nullptr, options.get()));
  check(tiff_ != nullptr);
}

std::string Tiff::text(std::uint32_t tag) const {
  const TIFFField* known = TIFFFindField(*this, tag, TIFF_ASCII);
  if (known == nullptr) return {};
  // A tag comes with its length if libtiff does not know it, which depends on its release and on other users.
  const char* letters = nullptr;
  if (TIFFFieldPassCount(known) == 0) return TIFFGetField(*this, tag, &letters) != 0 ? letters : "";
  const std::vector<char> counted = list<char>(tag);
  return {counted.begin(), std::ranges::find(counted, '\0')};
}

void Tiff::set_values(std::uint32_t tag, TIFFDataType type, const void* values, std::size_t count) const {
  if (TIFFFindField(*this, tag, type) == nullptr) {
    const TIFFFieldInfo info{tag, TIFF_VARIABLE2,       TIFF_VARIABLE2, type, FIELD_CUSTOM, 1,
                             1,   const_cast<char*>("")};
    check(TIFFMergeFieldInfo(*this, &info, 1) == 0);
  }
  const bool is_counted = TIFFFieldPassCount(TIFFFindField(*this, tag, type)) != 0;
  check((is_counted ? TIFFSetField(*this, tag, static_cast<std::uint32_t>(count), values)
                    : TIFFSetField(*this, tag, values)) != 0);
}

}  // namespace mendfield::io
