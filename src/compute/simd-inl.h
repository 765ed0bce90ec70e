// Shorthand for SIMD kernels. Like every Highway "-inl" header, it is compiled once per target.
#if defined(MENDFIELD_COMPUTE_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef MENDFIELD_COMPUTE_SIMD_INL_H_
#undef MENDFIELD_COMPUTE_SIMD_INL_H_
#else
#define MENDFIELD_COMPUTE_SIMD_INL_H_
#endif

#include <hwy/highway.h>

#include <numbers>
#include <span>

#include "compute/aligned.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::inline compute::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The widest vector that AlignedVector and Buffer allow.
using Floats = hn::CappedTag<float, kMaxLanes>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats{}));

HWY_INLINE Vector load(const float* from) { return hn::LoadU(Floats{}, from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, Floats{}, to); }
HWY_INLINE void add_to(Vector value, float* to) { store(load(to) + value, to); }
HWY_INLINE Vector splat(float value) { return hn::Set(Floats{}, value); }
HWY_INLINE float sum_of_lanes(Vector value) { return hn::GetLane(hn::SumOfLanes(Floats{}, value)); }

/// The first index of each vector in chunks of kMaxLanes floats: `for (const int i : Vectors(chunks))`.
class Vectors {
 public:
  struct Iterator {
    const int* chunk;
    int lane;

    HWY_INLINE int operator*() const { return *chunk + lane; }
    HWY_INLINE bool operator!=(const Iterator& other) const { return chunk != other.chunk; }
    HWY_INLINE void operator++() {
      lane = (lane + kLanes) % kMaxLanes;
      if (kLanes == kMaxLanes || lane == 0) ++chunk;
    }
  };

  explicit Vectors(std::span<const int> chunks) : chunks_(chunks) {}
  [[nodiscard]] Iterator begin() const { return {chunks_.data(), 0}; }
  [[nodiscard]] Iterator end() const { return {chunks_.data() + chunks_.size(), 0}; }

 private:
  std::span<const int> chunks_;
};

/// The natural logarithm of normal positive numbers, within 2e-4, and continuous where exponents change.
HWY_INLINE Vector fast_log(Vector value) {
  const auto bits = hn::BitCast(Ints{}, value);
  const Vector exponent = hn::ConvertTo(Floats{}, hn::ShiftRight<23>(bits) - hn::Set(Ints{}, 127));
  const Vector m =
      hn::BitCast(Floats{}, (bits & hn::Set(Ints{}, 0x7FFFFF)) | hn::Set(Ints{}, 0x3F800000)) - splat(1);
  Vector series = hn::MulAdd(m, splat(-0.05566478F), splat(0.21972816F));
  series = hn::MulAdd(m, series, splat(-0.46771261F));
  series = hn::MulAdd(m, series, splat(0.99679642F));
  return hn::MulAdd(exponent, splat(std::numbers::ln2_v<float>), m * series);
}

/// e^value within a relative 5e-6. Values below -80 count as -80; those above 88 are not allowed.
HWY_INLINE Vector fast_exp(Vector value) {
  const Vector power = hn::Max(value, splat(-80)) * splat(std::numbers::log2e_v<float>);
  const auto whole = hn::NearestInt(power);
  const Vector f = power - hn::ConvertTo(Floats{}, whole);
  Vector series = hn::MulAdd(f, splat(0.00958285F), splat(0.05590643F));
  series = hn::MulAdd(f, series, splat(0.24024099F));
  series = hn::MulAdd(f, series, splat(0.69312419F));
  series = hn::MulAdd(f, series, splat(1));
  return hn::BitCast(Floats{}, hn::BitCast(Ints{}, series) + hn::ShiftLeft<23>(whole));
}

/// e^x for x <= 0, to 4e-6 of its value. Below -80, -inf included, it is 0.
template <class D>
HWY_INLINE hn::Vec<D> exp_of_negative(D d, hn::Vec<D> x) {
  const auto lowest = hn::Set(d, -80.0F);
  const auto power = hn::Max(x, lowest) * hn::Set(d, std::numbers::log2e_v<float>);
  // Adding 1.5 * 2^23 rounds, and leaves the whole part in the lowest bits.
  const auto rounder = hn::Set(d, 0x1.8p23F);
  const auto shifted = power + rounder;
  const auto fraction = power - (shifted - rounder);
  auto series = hn::Set(d, 1.3400432e-3F);  // 2^t on [-1/2, 1/2], by Chebyshev interpolation
  series = hn::MulAdd(series, fraction, hn::Set(d, 9.6760368e-3F));
  series = hn::MulAdd(series, fraction, hn::Set(d, 5.5503272e-2F));
  series = hn::MulAdd(series, fraction, hn::Set(d, 2.4022107e-1F));
  series = hn::MulAdd(series, fraction, hn::Set(d, 6.9314719e-1F));
  series = hn::MulAdd(series, fraction, hn::Set(d, 1.0F));
  const hn::RebindToUnsigned<D> bits;
  const auto scaled = hn::BitCast(bits, series) + hn::ShiftLeft<23>(hn::BitCast(bits, shifted));
  return hn::IfThenZeroElse(x < lowest, hn::BitCast(d, scaled));
}

}  // namespace mendfield::inline compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
