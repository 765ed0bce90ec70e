// Which built-in model fills a frame when the caller names none.
#pragma once

namespace mendfield::depth {

inline constexpr const char* kDefaultModel = "cascade";
/// It upsamples in logarithms, so it takes coarse distances that span more than this ratio. In the default's
/// levels, which are fitted to the frame, their near or far part would shrink to less than one level.
inline constexpr const char* kWideRangeModel = "wide_range";
inline constexpr float kWidestCoarseRatio = 100;

}  // namespace mendfield::depth
