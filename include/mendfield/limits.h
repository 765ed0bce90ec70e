// Inputs past these limits are refused before anything is allocated for them.
#pragma once

#include <cstdint>

namespace mendfield {

/// Pixels of one image, or voxels of one volume: 67 million.
inline constexpr std::int64_t kMaxPixels = std::int64_t{1} << 26;

/// Bytes of one model file: 1 GiB.
inline constexpr std::int64_t kMaxModelBytes = std::int64_t{1} << 30;

}  // namespace mendfield
