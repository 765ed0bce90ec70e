// For plain loops that the compiler is meant to vectorise.
#pragma once

#if defined(__x86_64__) && !defined(MENDFIELD_THRUST) && !defined(MENDFIELD_SANITIZED)
#define MENDFIELD_MAY_HAVE_AVX2
#include <hwy/targets.h>
#endif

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

#ifdef MENDFIELD_MAY_HAVE_AVX2
inline bool has_avx2() {
  static const bool has = (hwy::SupportedTargets() & HWY_AVX2) != 0;
  return has;
}

template <class Loops>
[[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(Loops loops) {
  loops();
}
#endif

/// Calls `loops()`, compiled a second time for AVX2 where the CPU has it. Multiplications and additions are
/// not fused, so the result is the same either way.
template <class Loops>
void with_wide_vectors(const Loops& loops) {
#ifdef MENDFIELD_MAY_HAVE_AVX2
  if (has_avx2()) return run_with_avx2(loops);
#endif
  loops();
}

}  // namespace mendfield::inline compute
