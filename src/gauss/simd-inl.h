// Vector helpers of the second engine's kernels. Highway includes this file once per instruction set.
#if defined(MENDFIELD_GAUSS_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MENDFIELD_GAUSS_SIMD_INL_H
#undef MENDFIELD_GAUSS_SIMD_INL_H
#else
#define MENDFIELD_GAUSS_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace mendfield::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The widest vector that AlignedVector and RawArray allow.
using Wide = hn::CappedTag<float, 16>;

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

/// Covers a row of `stride` floats (see `row_stride`) with groups of up to four vectors, and calls
/// `Kernel::run<vectors>(d, first column, args...)` for each. A group stays in registers.
template <class Kernel, class D, class... Args>
HWY_INLINE void for_groups_of(D d, std::size_t stride, const Args&... args) {
  const std::size_t lanes = hn::Lanes(d);
  std::size_t first = 0;
  for (; first + 4 * lanes <= stride; first += 4 * lanes) Kernel::template run<4>(d, first, args...);
  const std::size_t rest = (stride - first) / lanes;
  if (rest == 3) Kernel::template run<3>(d, first, args...);
  if (rest == 2) Kernel::template run<2>(d, first, args...);
  if (rest == 1) Kernel::template run<1>(d, first, args...);
}

template <class Kernel, class... Args>
HWY_INLINE void for_column_groups(std::size_t stride, const Args&... args) {
  constexpr hn::CappedTag<float, 4> kQuad;
  if (stride == 1) return Kernel::template run<1>(hn::CappedTag<float, 1>(), 0, args...);
  if (stride == hn::MaxLanes(kQuad)) return Kernel::template run<1>(kQuad, 0, args...);
  for_groups_of<Kernel>(hn::CappedTag<float, 8>(), stride, args...);
}

}  // namespace mendfield::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
