#pragma once

#include <string>
#include <string_view>

namespace mendfield::io {

/// One line that a terminal only shows. Control characters, marks that turn the text's direction, and bytes
/// that are no UTF-8 become escapes as in C.
std::string printable(std::string_view text);

}  // namespace mendfield::io
