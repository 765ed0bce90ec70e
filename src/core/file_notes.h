// A note is a short text about a file, kept apart from its content: in an extended attribute or, on a file
// system that has none, in a hidden file beside it.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace mendfield::inline core {

void write_note(const std::filesystem::path& path, const std::string& text);
std::optional<std::string> read_note(const std::filesystem::path& path);

/// As `write_file`. However it ends, the file is never seen without its own note.
void write_noted_file(const std::filesystem::path& path, std::span<const std::byte> bytes,
                      const std::string& note);

}  // namespace mendfield::inline core
