#include "crf/softmax.h"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "crf/softmax.cpp"
#include <hwy/foreach_target.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::crf::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;

namespace {

template <class D>
void negate_rows(D d, const float* energies, int count, std::size_t labels, std::size_t stride,
                 float* logits) {
  const std::size_t lanes = hn::Lanes(d);
  const std::size_t whole = labels / lanes * lanes;
  const auto in_row = hn::FirstN(d, labels - whole);
  const auto ruled_out = hn::Set(d, -std::numeric_limits<float>::infinity());
  for (int i = 0; i < count; ++i, energies += labels, logits += stride) {
    std::size_t l = 0;
    for (; l < whole; l += lanes) hn::Store(hn::Neg(hn::LoadU(d, energies + l)), d, logits + l);
    if (l == stride) continue;
    hn::Store(hn::IfThenElse(in_row, hn::Neg(hn::LoadU(d, energies + l)), ruled_out), d, logits + l);
    for (l += lanes; l < stride; l += lanes) hn::Store(ruled_out, d, logits + l);
  }
}

/// Three short loops over a few rows at a time keep more rows in flight than one long loop does, and the
/// exponentials get whole vectors. kStride is `stride`, or 0 if that is not one of the unrolled ones.
template <std::size_t kStride, class D>
void softmax_in_batches(D d, float* rows, int count, std::size_t any_stride) {
  constexpr int kBatch = 64;
  constexpr Floats kFloats;
  const std::size_t stride = kStride > 0 ? kStride : any_stride;
  const std::size_t lanes = hn::Lanes(d);
  for (int first = 0; first < count; first += kBatch) {
    float* const begin = rows + first * stride;
    float* const end = rows + std::min(first + kBatch, count) * stride;
    for (float* row = begin; row < end; row += stride) {
      auto most = hn::Load(d, row);
      for (std::size_t l = lanes; l < stride; l += lanes) most = hn::Max(most, hn::Load(d, row + l));
      most = hn::MaxOfLanes(d, most);
      for (std::size_t l = 0; l < stride; l += lanes) hn::Store(hn::Load(d, row + l) - most, d, row + l);
    }
    for (float* at = begin; at < end; at += hn::Lanes(kFloats)) {
      hn::Store(exp_of_negative(kFloats, hn::Load(kFloats, at)), kFloats, at);
    }
    for (float* row = begin; row < end; row += stride) {
      auto sum = hn::Load(d, row);
      for (std::size_t l = lanes; l < stride; l += lanes) sum += hn::Load(d, row + l);
      const auto scale = hn::Set(d, 1) / hn::SumOfLanes(d, sum);
      for (std::size_t l = 0; l < stride; l += lanes) hn::Store(hn::Load(d, row + l) * scale, d, row + l);
    }
  }
}

constexpr hn::CappedTag<float, 4> kFour;
constexpr hn::CappedTag<float, 8> kEight;

void negate(const float* energies, int count, int labels, std::size_t stride, float* logits) {
  if (stride == 4) return negate_rows(kFour, energies, count, labels, stride, logits);
  negate_rows(kEight, energies, count, labels, stride, logits);
}

void softmax(float* rows, int count, std::size_t stride) {
  if (stride == 4) return softmax_in_batches<4>(kFour, rows, count, stride);
  if (stride == 8) return softmax_in_batches<8>(kEight, rows, count, stride);
  if (stride == 24) return softmax_in_batches<24>(kEight, rows, count, stride);
  softmax_in_batches<0>(kEight, rows, count, stride);
}

void sigmoid(const float* gaps, int count, float* pairs) {
  constexpr Floats kFloats;
  const auto one = hn::Set(kFloats, 1);
  for (std::size_t i = 0; i < static_cast<std::size_t>(count); i += hn::Lanes(kFloats)) {
    const auto gap = hn::Load(kFloats, gaps + i);
    const auto odds = exp_of_negative(kFloats, hn::Neg(hn::Abs(gap)));
    const auto more = one / (one + odds);
    const auto less = odds * more;
    const auto second_wins = gap > hn::Zero(kFloats);
    hn::StoreInterleaved2(hn::IfThenElse(second_wins, less, more), hn::IfThenElse(second_wins, more, less),
                          kFloats, pairs + 2 * i);
  }
}

}  // namespace
}  // namespace mendfield::crf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::crf {

HWY_EXPORT(negate);
HWY_EXPORT(softmax);
HWY_EXPORT(sigmoid);

void logits_from_energies(const float* energies, int count, int labels, std::size_t stride, float* logits) {
  HWY_DYNAMIC_DISPATCH(negate)(energies, count, labels, stride, logits);
}

void softmax_rows(float* rows, int count, std::size_t stride) {
  HWY_DYNAMIC_DISPATCH(softmax)(rows, count, stride);
}

void softmax_gaps(const float* gaps, int count, float* pairs) {
  HWY_DYNAMIC_DISPATCH(sigmoid)(gaps, count, pairs);
}

}  // namespace mendfield::crf
#endif
