#include "core/file.h"

#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

namespace mendfield::inline core {
namespace {

constexpr std::string_view kUnfinished = ".mendfield-partial";

std::error_code last_error() { return {errno, std::generic_category()}; }

/// Folders, devices and pipes can be neither searched like a file nor replaced by one.
void require_regular_if_present(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto found = status(path, ignored);
  require(!exists(found) || is_regular_file(found), "{}: {}, where a file is needed", path.string(),
          is_directory(found) ? "a folder" : "a device or a pipe");
}

std::error_code write_and_sync(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  std::FILE* file = std::fopen(path.c_str(), "wbxe");
  if (file == nullptr) return last_error();
  const bool written = (bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1) &&
                       std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  const std::error_code error = written ? std::error_code{} : last_error();
  return std::fclose(file) == 0 || error ? error : last_error();
}

}  // namespace

void fail_on_file(const std::filesystem::path& path, std::string_view action, std::error_code error) {
  throw FileError(fmt::format("{}: cannot {}: {}", path.string(), action, error.message()), error);
}

OpenFile open_file(const std::filesystem::path& path) {
  require_regular_if_present(path);
  OpenFile file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_on_file(path, "read", last_error());
  return file;
}

std::int64_t bytes_left(std::FILE* file) {
  const long position = std::ftell(file);
  std::fseek(file, 0, SEEK_END);
  const long end = std::ftell(file);
  std::fseek(file, position, SEEK_SET);
  return end - position;
}

void require_bytes_left(std::FILE* file, std::int64_t count) {
  const std::int64_t left = bytes_left(file);
  require(left >= count, "the file is cut short: it has {} of {} bytes of data", left, count);
}

void read_exactly(std::FILE* file, std::span<std::byte> bytes) {
  require(bytes.empty() || std::fread(bytes.data(), bytes.size(), 1, file) == 1, "the file is cut short");
}

Bytes read_file(const std::filesystem::path& path, std::int64_t max_bytes) {
  const OpenFile file = open_file(path);
  return naming_file(path, [&] {
    const std::int64_t size = bytes_left(file.get());
    require(size <= max_bytes, "the file has {} bytes, and the limit is {}", size, max_bytes);
    Bytes bytes(size);
    read_exactly(file.get(), bytes);
    return bytes;
  });
}

void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  require_regular_if_present(path);
  // A random tag, since machines that share a folder can have equal process ids.
  const auto partial = path.parent_path() / fmt::format(".{}.{:08x}{}", path.filename().string(),
                                                        std::random_device()(), kUnfinished);
  std::error_code error = write_and_sync(partial, bytes);
  if (!error) std::filesystem::rename(partial, path, error);
  if (!error) return;
  std::error_code ignored;
  std::filesystem::remove(partial, ignored);
  fail_on_file(path, "write", error);
}

std::optional<std::filesystem::path> target_of_unfinished(const std::filesystem::path& path) {
  if (path.extension() != kUnfinished) return std::nullopt;
  return path.parent_path() / path.stem().stem().string().substr(1);
}

}  // namespace mendfield::inline core
