#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "core/platform.h"

namespace mendfield::io {

/// The number that all of `text` spells, in any locale.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  if constexpr (std::is_floating_point_v<Number>) {
    return platform::parse_double(std::string(text));
  } else {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
    return number;
  }
}

inline std::string lowercase(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// The start of a file's text, fit to quote in a message of one line.
inline std::string quotable(std::string_view text) {
  std::string quote(text.substr(0, 40));
  std::ranges::replace_if(
      quote, [](unsigned char letter) { return std::isprint(letter) == 0; }, '?');
  return quote;
}

}  // namespace mendfield::io
