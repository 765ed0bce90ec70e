#include "core/file_notes.h"

#include "core/file.h"
#include "core/platform.h"

namespace mendfield::inline core {
namespace {

constexpr const char* kNoteAttribute = "user.mendfield";
constexpr std::int64_t kMaxNoteBytes = 1 << 20;

std::filesystem::path note_file_of(const std::filesystem::path& path) {
  return path.parent_path() / fmt::format(".{}.mendfield", short_name_of(path));
}

}  // namespace

void write_note(const std::filesystem::path& path, const std::string& text) {
  if (!platform::set_attribute(path, kNoteAttribute, text)) {
    write_file(note_file_of(path), std::as_bytes(std::span(text)));
  }
}

std::optional<std::string> read_note(const std::filesystem::path& path) {
  if (auto text = platform::attribute(path, kNoteAttribute)) return text;
  std::error_code ignored;
  if (!exists(note_file_of(path), ignored)) return std::nullopt;
  const Bytes bytes = read_file(note_file_of(path), kMaxNoteBytes);
  return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void write_noted_file(const std::filesystem::path& path, std::span<const std::byte> bytes,
                      const std::string& note) {
  write_file(path, bytes, [&](const std::filesystem::path& partial) {
    if (platform::set_attribute(partial, kNoteAttribute, note)) return;
    std::error_code ignored;
    if (read_note(path) != note) remove(behind_links(path), ignored);  // The new note is not the old file's.
    write_file(note_file_of(path), std::as_bytes(std::span(note)));
  });
}

}  // namespace mendfield::inline core
