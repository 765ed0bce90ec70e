// For plain loops that the compiler is meant to vectorise.
#pragma once

/// Before a loop: no pass of it reads what another pass writes.
#ifdef __clang__
#define MENDFIELD_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define MENDFIELD_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace mendfield::inline compute {

/// Each is one instruction. If either argument is NaN, it returns the second.
inline float lesser(float a, float b) { return a < b ? a : b; }
inline float greater(float a, float b) { return a > b ? a : b; }

/// NaN becomes `low`.
inline float clamped(float value, float low, float high) { return lesser(greater(value, low), high); }

}  // namespace mendfield::inline compute
