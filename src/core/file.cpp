#include "core/file.h"

#include <cerrno>
#include <random>
#include <system_error>

#include "core/checksum.h"
#include "core/platform.h"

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

std::error_code write_and_close(std::FILE* file, std::span<const std::byte> bytes) {
  const bool written = (bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1) &&
                       platform::flush_to_disk(file);
  const std::error_code error = written ? std::error_code{} : last_error();
  return std::fclose(file) == 0 || error ? error : last_error();
}

}  // namespace

void fail_on_file(const std::filesystem::path& path, std::string_view action, std::error_code error) {
  throw FileError(fmt::format("{}: cannot {}: {}", path.string(), action, error.message()), error);
}

OpenFile open_file(const std::filesystem::path& path) {
  require_regular_if_present(path);
  OpenFile file(platform::open_for_reading(path));
  if (!file) fail_on_file(path, "read", last_error());
  return file;
}

std::int64_t bytes_left(std::FILE* file) {
  const std::int64_t position = platform::tell(file);
  platform::seek(file, 0, SEEK_END);
  const std::int64_t end = platform::tell(file);
  platform::seek(file, position);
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

std::filesystem::path behind_links(const std::filesystem::path& path) {
  constexpr int kMostLinks = 40;  // Linux's limit.
  std::filesystem::path target = path;
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code no_link;
    const auto next = read_symlink(target, no_link);
    if (no_link) return target;
    target = target.parent_path() / next;
  }
  fail_on_file(path, "write", std::make_error_code(std::errc::too_many_symbolic_link_levels));
}

std::string short_name_of(const std::filesystem::path& path) {
  constexpr std::size_t kLongest = 200;  // Of the 255 bytes that file systems allow.
  const std::string name = path.filename().string();
  return name.size() <= kLongest ? name : fmt::format("{:08x}", checksum_of(name));
}

void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  write_file(path, bytes, [](const std::filesystem::path& /*partial*/) {});
}

void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes,
                FunctionRef<void(const std::filesystem::path&)> prepare) {
  require_regular_if_present(path);
  const auto target = behind_links(path);
  for (;;) {
    // A random tag, since machines that share a folder can have equal process ids.
    const auto partial = target.parent_path() / fmt::format(".{}.{:08x}{}", short_name_of(target),
                                                            std::random_device()(), kUnfinished);
    std::FILE* file = platform::create_like(partial, target);
    if (file == nullptr) fail_on_file(path, "write", last_error());
    std::error_code error = write_and_close(file, bytes);
    if (!error) prepare(partial);
    if (!error) std::filesystem::rename(partial, target, error);
    if (!error) return;
    // If it is gone, another run took it for what a killed run left. That happens only as a run starts.
    std::error_code removal;
    if (std::filesystem::remove(partial, removal) || removal) fail_on_file(path, "write", error);
  }
}

std::optional<std::filesystem::path> target_of_unfinished(const std::filesystem::path& path) {
  if (path.extension() != kUnfinished) return std::nullopt;
  return path.parent_path() / path.stem().stem().string().substr(1);
}

}  // namespace mendfield::inline core
