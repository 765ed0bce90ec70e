// Checks of user input. Each throws InvalidInput with a message that names the cause.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>
#include <utility>

#include "mendfield/error.h"
#include "mendfield/image.h"

namespace mendfield::inline core {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InvalidInput(fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) refuse(message, std::forward<Args>(args)...);
}

/// Both sides are positive and their product is within kMaxPixels.
void require_size(std::string_view name, std::int64_t height, std::int64_t width);

/// The view is given, in host memory, and of an allowed size.
void require_image(std::string_view name, const ImageView& image);

/// As `require_image`, with one channel and exactly this size, which is that of `other_name`.
void require_plane_like(std::string_view name, const ImageView& image, std::string_view other_name,
                        int height, int width);

}  // namespace mendfield::inline core
