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

// The process.

bool is_terminal(std::FILE* stream);

/// Makes a write past `ulimit -f` fail like one to a full disk, where it would end the process.
void survive_file_size_limit();

/// Whether this process is a fork of the one that loaded the library. A fork has none of that one's threads.
bool is_forked_child();

/// Asks for 2 MiB pages wherever the range covers one. It is only a hint.
void prefer_huge_pages(void* memory, std::size_t bytes);

}  // namespace mendfield::inline core::platform
