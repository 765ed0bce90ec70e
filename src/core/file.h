// Reading and writing files. The system's refusals throw FileError with the file's name and the reason.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/check.h"
#include "core/function_ref.h"

namespace mendfield::inline core {

using Bytes = std::vector<std::byte>;

/// Appends the elements of a contiguous range as they lie in memory.
template <class Range>
void append(Bytes& bytes, const Range& range) {
  const auto added = std::as_bytes(std::span(range));
  bytes.resize(bytes.size() + added.size());
  std::copy(added.begin(), added.end(), bytes.end() - std::ssize(added));
}

/// Throws FileError: "`path`: cannot `action`: `error`".
[[noreturn]] void fail_on_file(const std::filesystem::path& path, std::string_view action,
                               std::error_code error);

/// Throws InvalidInput, before reading, if the file has more than `max_bytes`.
Bytes read_file(const std::filesystem::path& path, std::int64_t max_bytes);

/// Writes beside `path` and renames, so that `path` holds either its old content or all of the new. A file
/// that is replaced keeps its mode, and a symbolic link is written through.
void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

/// The same, but `prepare` gets the hidden file when that is complete, just before it is renamed.
void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes,
                FunctionRef<void(const std::filesystem::path&)> prepare);

/// What stands for a file in the names of the hidden ones beside it: its own name or, if that leaves no room
/// for more, a checksum of it.
std::string short_name_of(const std::filesystem::path& path);

/// The file that a write to `path` replaces or creates.
std::filesystem::path behind_links(const std::filesystem::path& path);

/// If `path` is what a killed `write_file` leaves behind, the file that it was meant to become, by its
/// short name.
std::optional<std::filesystem::path> target_of_unfinished(const std::filesystem::path& path);

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

/// Opens a regular file for reading.
OpenFile open_file(const std::filesystem::path& path);

std::int64_t bytes_left(std::FILE* file);

/// Each throws InvalidInput if the file ends too soon.
void require_bytes_left(std::FILE* file, std::int64_t count);
void read_exactly(std::FILE* file, std::span<std::byte> bytes);

/// Returns `work()`, and puts the file's name before the message of any InvalidInput from it.
template <class Work>
auto naming_file(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const InvalidInput& error) {
    refuse("{}: {}", path.string(), error.what());
  }
}

}  // namespace mendfield::inline core
