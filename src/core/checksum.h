#pragma once

#include <cstdint>
#include <string_view>

namespace mendfield::inline core {

inline constexpr std::uint32_t kChecksumOfNothing = 2166136261U;

/// FNV-1a, which goes on from the checksum of what came `before`.
constexpr std::uint32_t checksum_of(std::string_view bytes, std::uint32_t before = kChecksumOfNothing) {
  for (const char byte : bytes) before = (before ^ static_cast<std::uint8_t>(byte)) * 16777619U;
  return before;
}

}  // namespace mendfield::inline core
