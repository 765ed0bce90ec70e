// Differences of colour and depth on the logarithmic scales that the gate and its energy share.
#if defined(MENDFIELD_EXPERTS_CONTRAST_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef MENDFIELD_EXPERTS_CONTRAST_INL_H_
#undef MENDFIELD_EXPERTS_CONTRAST_INL_H_
#else
#define MENDFIELD_EXPERTS_CONTRAST_INL_H_
#endif

#include "compute/simd-inl.h"
#include "gated/gated_scene.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::gated::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;

/// `factor` times a logarithm that is log2 at powers of two and linear between them, as a float's own bits
/// are. It takes a quarter of the time of a true one, and the gates are trained with it. Written "lg" below.
HWY_INLINE Vector rough_log(Vector value, float factor) {
  constexpr int kBitsOfOne = 0x3F800000;
  return hn::ConvertTo(Floats{}, hn::BitCast(Ints{}, value) - hn::Set(Ints{}, kBitsOfOne)) *
         splat(factor / (1 << 23));
}
HWY_INLINE Vector rough_log_slope(Vector value, float factor) {
  constexpr int kExponent = 0x7F800000;
  return splat(factor) / hn::BitCast(Floats{}, hn::BitCast(Ints{}, value) & hn::Set(Ints{}, kExponent));
}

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

/// 0.35 lg(distance + 9) - 2.1, which is -1 for equal colours.
HWY_INLINE Vector colour_contrast(Vector squared_distance) {
  return rough_log(squared_distance + splat(9), 0.35F) - splat(2.1F);
}

inline constexpr float kFlatStep = 0.05F;  // Levels squared.

/// 0.175 lg(step^2 + kFlatStep).
HWY_INLINE Vector step_size(Vector step) {
  return rough_log(hn::MulAdd(step, step, splat(kFlatStep)), 0.175F);
}
HWY_INLINE Vector step_size_slope(Vector step) {
  return step * rough_log_slope(hn::MulAdd(step, step, splat(kFlatStep)), 2 * 0.175F);
}

/// 0.35 sign(step) lg(1 + |step|).
HWY_INLINE Vector signed_step(Vector step) {
  return hn::CopySignToAbs(rough_log(hn::Abs(step) + splat(1), 0.35F), step);
}
HWY_INLINE Vector signed_step_slope(Vector step) { return rough_log_slope(hn::Abs(step) + splat(1), 0.35F); }

}  // namespace mendfield::gated::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
