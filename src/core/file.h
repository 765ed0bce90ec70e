// Whole files. Failures throw FileError with the file's name and the system's reason.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace mendfield {

/// Throws InvalidInput, before reading, if the file has more than `max_bytes`.
std::vector<std::byte> read_file(const std::filesystem::path& path, std::int64_t max_bytes);

/// Writes beside `path` and renames, so that `path` holds either its old content or all of the new.
void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

}  // namespace mendfield
