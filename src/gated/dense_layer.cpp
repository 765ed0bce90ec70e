#include "gated/dense_layer.h"

#include <algorithm>
#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gated/dense_layer.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mendfield::gated::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kWidth>;
using Vector = hn::Vec<Floats>;
constexpr Floats kFloats;
constexpr std::ptrdiff_t kLanes = hn::MaxLanes(kFloats);
constexpr std::ptrdiff_t kVectors = kWidth / kLanes;
/// Rows of sums in registers: 8 vectors hide the latency of a multiply-add on current CPUs.
constexpr std::ptrdiff_t kRows = std::max<std::ptrdiff_t>(1, kBatch / kVectors);

using Sums = Vector[kRows][kVectors];

HWY_INLINE Vector load_or_zero(const float* array, std::ptrdiff_t i) {
  return array != nullptr ? hn::LoadU(kFloats, array + i) : hn::Zero(kFloats);
}

/// sums[row] += scalars[row][at] times the kWidth floats of `vector`.
HWY_INLINE void add_outer_product(const float* const (&scalars)[kRows], std::ptrdiff_t at,
                                  const float* vector, Sums& sums) {
  for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
    const Vector factor = hn::LoadU(kFloats, vector + v * kLanes);
    for (std::ptrdiff_t row = 0; row < kRows; ++row) {
      sums[row][v] = hn::MulAdd(hn::Set(kFloats, scalars[row][at]), factor, sums[row][v]);
    }
  }
}

/// Adds the next kWidth channels. Unrolled, every address is a register plus a constant, which Intel's CPUs
/// decode together with the multiply-add.
template <std::ptrdiff_t stride>
HWY_INLINE void add_channels(const float* (&scalars)[kRows], const float* weights, Sums& sums) {
#pragma GCC unroll 16
  for (std::ptrdiff_t c = 0; c < kWidth; ++c)
    add_outer_product(scalars, c * stride, weights + c * kWidth, sums);
  for (const float*& scalar : scalars) scalar += kWidth * stride;
}

HWY_INLINE Vector finish(const Layer& layer, Vector sum, std::ptrdiff_t i) {
  const Vector leaked = sum * hn::Set(kFloats, kLeak);
  if (layer.activate) return hn::Max(sum, leaked);
  if (layer.slope_at == nullptr) return sum;
  return hn::IfThenElse(hn::LoadU(kFloats, layer.slope_at + i) > hn::Zero(kFloats), sum, leaked);
}

void apply_layer(const Layer layer, int pixels, float* out) {
  for (std::ptrdiff_t first = 0; first < pixels; first += kRows) {
    Sums sums;
    for (std::ptrdiff_t k = 0; k < kRows * kVectors; ++k) {
      sums[k / kVectors][k % kVectors] = load_or_zero(layer.bias, k % kVectors * kLanes) +
                                         load_or_zero(layer.addend, first * kWidth + k * kLanes);
    }
    for (std::ptrdiff_t row = 0; row < kRows; ++row) hwy::Prefetch(out + (first + row) * kWidth);
    const float* weights = layer.weights;
    for (const LayerInput& input : layer.inputs) {
      const float* scalars[kRows];
      for (std::ptrdiff_t row = 0; row < kRows; ++row) scalars[row] = input.data + input.offsets[first + row];
      for (std::ptrdiff_t ahead = first + kRows;
           !input.planar && ahead < std::min<std::ptrdiff_t>(first + 2 * kRows, pixels); ++ahead) {
        hwy::Prefetch(input.data + input.offsets[ahead]);
      }
      for (int done = 0; done < input.channels; done += kWidth, weights += kWidth * kWidth) {
        input.planar ? add_channels<kPlanarStride>(scalars, weights, sums)
                     : add_channels<1>(scalars, weights, sums);
      }
    }
    for (std::ptrdiff_t k = 0; k < kRows * kVectors; ++k) {
      const std::ptrdiff_t i = first * kWidth + k * kLanes;
      hn::StoreU(finish(layer, sums[k / kVectors][k % kVectors], i), kFloats, out + i);
    }
  }
}

void add_layer_gradient(std::span<const LayerInput> inputs, const float* sum_gradient, int pixels,
                        float* weights, float* bias) {
  for (const LayerInput& input : inputs) {
    for (std::ptrdiff_t first = 0; first < input.channels; first += kRows, weights += kRows * kWidth) {
      Sums sums;
      const float* scalars[kRows];
      for (std::ptrdiff_t k = 0; k < kRows * kVectors; ++k)
        sums[k / kVectors][k % kVectors] = hn::LoadU(kFloats, weights + k * kLanes);
      for (std::ptrdiff_t row = 0; row < kRows; ++row)
        scalars[row] = input.data + (first + row) * input.stride();
      for (std::ptrdiff_t n = 0; n < pixels; ++n)
        add_outer_product(scalars, input.offsets[n], sum_gradient + n * kWidth, sums);
      for (std::ptrdiff_t k = 0; k < kRows * kVectors; ++k)
        hn::StoreU(sums[k / kVectors][k % kVectors], kFloats, weights + k * kLanes);
    }
  }
  for (std::ptrdiff_t i = 0; i < kWidth; i += kLanes) {
    Vector sum = hn::LoadU(kFloats, bias + i);
    for (std::ptrdiff_t n = 0; n < pixels; ++n) sum += hn::LoadU(kFloats, sum_gradient + n * kWidth + i);
    hn::StoreU(sum, kFloats, bias + i);
  }
}

}  // namespace mendfield::gated::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::gated {

HWY_EXPORT(apply_layer);
void apply_layer(const Layer& layer, int pixels, float* out) {
  HWY_DYNAMIC_DISPATCH(apply_layer)(layer, pixels, out);
}

HWY_EXPORT(add_layer_gradient);
void add_layer_gradient(std::span<const LayerInput> inputs, const float* sum_gradient, int pixels,
                        float* weights, float* bias) {
  HWY_DYNAMIC_DISPATCH(add_layer_gradient)(inputs, sum_gradient, pixels, weights, bias);
}

}  // namespace mendfield::gated
#endif
