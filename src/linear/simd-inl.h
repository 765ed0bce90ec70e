// Shorthand for kernels over chunks. Like every Highway "-inl" header, it is compiled once per target.
#if defined(MENDFIELD_LINEAR_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef MENDFIELD_LINEAR_SIMD_INL_H_
#undef MENDFIELD_LINEAR_SIMD_INL_H_
#else
#define MENDFIELD_LINEAR_SIMD_INL_H_
#endif

#include <hwy/highway.h>

#include <numbers>

#include "linear/chunks.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::linear::HWY_NAMESPACE::simd {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kChunk>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats{}));

HWY_INLINE Vector load(const float* from) { return hn::LoadU(Floats{}, from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, Floats{}, to); }
HWY_INLINE void add_to(Vector value, float* to) { store(load(to) + value, to); }
HWY_INLINE Vector splat(float value) { return hn::Set(Floats{}, value); }
HWY_INLINE float sum_of_lanes(Vector value) { return hn::GetLane(hn::SumOfLanes(Floats{}, value)); }

/// The first cell of each vector of some chunks: `for (const int i : Vectors(chunks))`.
class Vectors {
 public:
  struct Iterator {
    const int* chunk;
    int lane;

    HWY_INLINE int operator*() const { return *chunk + lane; }
    HWY_INLINE bool operator!=(const Iterator& other) const { return chunk != other.chunk; }
    HWY_INLINE void operator++() {
      lane = (lane + kLanes) % kChunk;
      if (kLanes == kChunk || lane == 0) ++chunk;
    }
  };

  explicit Vectors(ChunkSpan chunks) : chunks_(chunks) {}
  [[nodiscard]] Iterator begin() const { return {chunks_.data(), 0}; }
  [[nodiscard]] Iterator end() const { return {chunks_.data() + chunks_.size(), 0}; }

 private:
  ChunkSpan chunks_;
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

}  // namespace mendfield::linear::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#endif
