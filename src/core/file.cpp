#include "core/file.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "core/check.h"

namespace mendfield {
namespace {

std::error_code last_error() { return {errno, std::generic_category()}; }

[[noreturn]] void fail(const std::filesystem::path& path, std::string_view action, std::error_code error) {
  throw FileError(fmt::format("{}: cannot {}: {}", path.string(), action, error.message()));
}

std::error_code write_and_sync(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return last_error();
  const bool written = (bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1) &&
                       std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  const std::error_code error = written ? std::error_code{} : last_error();
  return std::fclose(file) == 0 || error ? error : last_error();
}

}  // namespace

std::vector<std::byte> read_file(const std::filesystem::path& path, std::int64_t max_bytes) {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
  if (error) fail(path, "read", error);
  require(size <= max_bytes, "{}: the file has {} bytes, and the limit is {}", path.string(), size,
          max_bytes);
  std::vector<std::byte> bytes(size);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(bytes.data()), size)) fail(path, "read", last_error());
  return bytes;
}

void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  static std::atomic<std::uint64_t> writes = 0;
  const auto partial = path.parent_path() / fmt::format(".mendfield-{}-{}.partial", getpid(), writes++);
  std::error_code error = write_and_sync(partial, bytes);
  if (!error) std::filesystem::rename(partial, path, error);
  if (!error) return;
  std::error_code ignored;
  std::filesystem::remove(partial, ignored);
  fail(path, "write", error);
}

}  // namespace mendfield
