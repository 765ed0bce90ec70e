#include "depth/video/kalman_step.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "depth/video/kalman_step.cpp"
#include <hwy/foreach_target.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::depth::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;

namespace {

// What a disagreement counts against the past, in each frame:
// this part of the gap that neither side's doubt explains, or twice that where something moves,
constexpr float kSurprise = 0.15F;
// but no more than this where nothing moves, since there the frame has merely lost a surface,
constexpr float kStillSurprise = 0.015F;
// and this part of the frame's variance, so that no surface outlasts 25 frames.
constexpr float kDissent = 0.12F;

constexpr float kOtherSurface = 0.2F;  // Depths this far apart, as a share, are never mixed.
constexpr float kSwitch = 0.75F;       // The trust in this frame at which a pixel changes its surface.

void join_beliefs(Beliefs past, Beliefs fresh, const float* motion, int count) {
  const Vector one = splat(1);
  for (int i = 0; i < count; i += kLanes) {
    const Vector then = load(past.depth + i);
    const Vector now = load(fresh.depth + i);
    const Vector fresh_variance = load(fresh.variance + i);
    const Vector gap = hn::Min(hn::Abs(now - then) / hn::Min(now, then), splat(3));
    const Vector agreement = hn::ZeroIfNegative(one - gap * splat(1 / kOtherSurface));
    const Vector carried = load(past.variance + i);
    const Vector explained = splat(2) * hn::Sqrt(fresh_variance) + splat(3) * hn::Sqrt(carried);
    const Vector moves = load(motion + i);
    const Vector surprise = hn::Min(splat(kSurprise) * (one + moves) * hn::ZeroIfNegative(gap - explained),
                                    splat(kStillSurprise) + moves);
    const Vector past_variance = carried + surprise * surprise +
                                 splat(kDissent) * (one - agreement) * (one - agreement) * fresh_variance;
    const Vector trust = past_variance / (past_variance + fresh_variance);

    // A mean of two surfaces would hang in the air between them, so the result stays near one of the two.
    const Vector leeway = splat(kOnSurface) * agreement / (gap + splat(1e-9F));
    const auto stays = trust < splat(kSwitch);
    const Vector step = hn::IfThenElse(stays, hn::Min(trust, leeway), hn::Max(trust, one - leeway));
    // Two values that agree support each other. Of two that do not, one is kept as it is.
    const Vector chosen = hn::IfThenElse(stays, past_variance, fresh_variance);
    const Vector variance = chosen + agreement * (trust * fresh_variance - chosen);

    const auto has_both = hn::And(then > splat(0), now > splat(0));
    store(hn::IfThenElse(has_both, then + step * (now - then), now), fresh.depth + i);
    store(hn::IfThenElse(has_both, variance, fresh_variance), fresh.variance + i);
  }
}

}  // namespace
}  // namespace mendfield::depth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::depth {

HWY_EXPORT(join_beliefs);

void kalman_step(Beliefs past, Beliefs fresh, const float* motion, int count) {
  HWY_DYNAMIC_DISPATCH(join_beliefs)(past, fresh, motion, count);
}

}  // namespace mendfield::depth
#endif
