// Differences of colour and depth on the logarithmic scales that the gate and its energy share.
#if defined(MENDFIELD_EXPERTS_CONTRAST_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef MENDFIELD_EXPERTS_CONTRAST_INL_H_
#undef MENDFIELD_EXPERTS_CONTRAST_INL_H_
#else
#define MENDFIELD_EXPERTS_CONTRAST_INL_H_
#endif

#include "experts/gated_scene.h"
#include "linear/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::experts::HWY_NAMESPACE {

using namespace linear::HWY_NAMESPACE::simd;

/// The squared distance between two pixels' colours, over the channels from `first` on.
HWY_INLINE Vector colour_distance(const ScenePlanes& scene, std::ptrdiff_t p, std::ptrdiff_t q,
                                  int first = 0) {
  Vector sum = splat(0);
  for (int channel = first; channel < 3; ++channel) {
    const Vector step = load(scene.colour[channel] + q) - load(scene.colour[channel] + p);
    sum = hn::MulAdd(step, step, sum);
  }
  return sum;
}

/// log(1 + distance / 9) / 2 - 1.
HWY_INLINE Vector colour_contrast(Vector squared_distance) {
  return hn::MulAdd(fast_log(squared_distance + splat(9)), splat(0.5F), splat(-2.098612F));
}

inline constexpr float kFlatStep = 0.05F;  // Levels squared.

/// log(step^2 + kFlatStep) / 4.
HWY_INLINE Vector step_size(Vector step) {
  return fast_log(hn::MulAdd(step, step, splat(kFlatStep))) * splat(0.25F);
}
HWY_INLINE Vector step_size_slope(Vector step) {
  return splat(0.5F) * step / hn::MulAdd(step, step, splat(kFlatStep));
}

/// sign(step) log(1 + |step|) / 2.
HWY_INLINE Vector signed_step(Vector step) {
  return hn::CopySign(fast_log(hn::Abs(step) + splat(1)) * splat(0.5F), step);
}
HWY_INLINE Vector signed_step_slope(Vector step) { return splat(0.5F) / (hn::Abs(step) + splat(1)); }

}  // namespace mendfield::experts::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
