#include "peak.h"

#include <algorithm>
#include <ctime>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "peak.cpp"
#include <hwy/foreach_target.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::bench::HWY_NAMESPACE {
namespace {

using namespace compute::HWY_NAMESPACE;

double timed_rate() {
  constexpr int kChains = 12;  // More than the units can have in flight.
  constexpr int kSteps = 2'000'000;
  volatile float unknown = 0.5F;
  const Vector half = splat(unknown);
  Vector sums[kChains];
  for (int i = 0; i < kChains; ++i) sums[i] = splat(unknown + static_cast<float>(i));
  const std::clock_t start = std::clock();
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = hn::MulAdd(sum, half, half);
  }
  Vector total = half;
#pragma GCC unroll 12
  for (const Vector& sum : sums) total += sum;
  unknown = sum_of_lanes(total);
  return 1.0 * kSteps * kChains * kLanes * CLOCKS_PER_SEC / static_cast<double>(std::clock() - start);
}

}  // namespace
}  // namespace mendfield::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::bench {

HWY_EXPORT(timed_rate);
double peak_multiply_adds() {
  double best = 0;
  for (int run = 0; run < 10; ++run) best = std::max(best, HWY_DYNAMIC_DISPATCH(timed_rate)());
  return best;
}

}  // namespace mendfield::bench
#endif
