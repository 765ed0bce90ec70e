// A note is a short text about a file, kept apart from its content: in an extended attribute or, on a file
// system that has none, in a hidden file beside it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace mendfield::inline core {

void write_note(const std::filesystem::path& path, const std::string& text);
std::optional<std::string> read_note(const std::filesystem::path& path);

}  // namespace mendfield::inline core
