// All that mendfield needs from an operating system beyond standard C++. No other file includes a system
// header, so a port changes platform.cpp alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>

namespace mendfield::inline core::platform {

// Files. A call that returns null or false leaves the cause in errno. Child processes inherit no file.

std::FILE* open_for_reading(const std::filesystem::path& path);

/// Fails if `path` exists. If `replaced` exists, the new file gets its mode and, where allowed, its owner.
std::FILE* create_like(const std::filesystem::path& path, const std::filesystem::path& replaced);

/// Waits until all that was written is on the disk.
bool flush_to_disk(std::FILE* file);

/// As `ftell` and `fseek`, whose offsets have only 32 bits on Windows.
std::int64_t tell(std::FILE* file);
bool seek(std::FILE* file, std::int64_t offset, int from = SEEK_SET);

bool may_create_files_in(const std::filesystem::path& folder);

/// A short text that the file system keeps with a file, apart from its content. Not all of them can.
bool set_attribute(const std::filesystem::path& path, const std::string& name, const std::string& text);
std::optional<std::string> attribute(const std::filesystem::path& path, const std::string& name);

/// As `std::from_chars`, which libc++ lacks for floats before macOS 26: the decimal number that all of `text`
/// spells, in any locale.
std::optional<double> parse_double(const std::string& text);

// The process.

bool is_terminal(std::FILE* stream);

/// Makes a write past `ulimit -f` fail like one to a full disk, where it would end the process.
void survive_file_size_limit();

/// Whether this process is a fork of the one that loaded the library. A fork has none of that one's threads.
bool is_forked_child();

// Hints about memory. Each applies to the whole pages of 2 MiB within the range.

void prefer_huge_pages(void* memory, std::size_t bytes);

/// The system may take the pages back. They stay usable, but their content is lost.
void discard_pages(void* memory, std::size_t bytes);

}  // namespace mendfield::inline core::platform
