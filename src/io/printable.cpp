#include "io/printable.h"

#include <fmt/format.h>
#include <utf8proc.h>

namespace mendfield::io {
namespace {

bool steers_terminal(utf8proc_int32_t letter) {
  const utf8proc_category_t category = utf8proc_category(letter);
  const bool turns_text = (letter >= 0x202A && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
  return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP || turns_text;
}

std::string escape_of(utf8proc_int32_t letter) {
  if (letter == '\n') return "\\n";
  if (letter == '\r') return "\\r";
  if (letter == '\t') return "\\t";
  return letter < 0x80 ? fmt::format("\\x{:02x}", letter) : fmt::format("\\u{:04x}", letter);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    utf8proc_int32_t letter = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(bytes, std::ssize(text), &letter);
    if (size <= 0) {
      line += fmt::format("\\x{:02x}", bytes[0]);
    } else {
      line += steers_terminal(letter) ? escape_of(letter) : std::string(text.substr(0, size));
    }
    text.remove_prefix(size <= 0 ? 1 : size);
  }
  return line;
}

}  // namespace mendfield::io
