// The gate's layers: 16 outputs per pixel, which fill one wide SIMD vector. Inputs are found through an
// offset per pixel, so a layer costs nothing where the gate does not run.
#pragma once

#include <span>

#include "linear/grid.h"

namespace mendfield::gated {

inline constexpr int kWidth = 16;
/// Pixel counts are multiples of this.
inline constexpr int kBatch = 8;
/// The activation is max(v, kLeak v).
inline constexpr float kLeak = 0.125F;

inline constexpr int kPlanarStride = linear::kChunk;

/// Channel c of pixel n is `data[offsets[n] + c * stride()]`.
struct LayerInput {
  const float* data = nullptr;
  const int* offsets = nullptr;
  int channels = kWidth;  ///< A multiple of kWidth.
  bool planar = false;

  [[nodiscard]] std::ptrdiff_t stride() const { return planar ? kPlanarStride : 1; }
};

/// Arrays hold kWidth floats per pixel, or per input channel.
struct Layer {
  std::span<const LayerInput> inputs;
  const float* weights = nullptr;
  const float* bias = nullptr;    ///< Optional.
  const float* addend = nullptr;  ///< Optional, per pixel. It may be the output.
  bool activate = false;
  /// Optional, per pixel: the result is multiplied by the activation's slope where it gave these values.
  const float* slope_at = nullptr;
};

void apply_layer(const Layer& layer, int pixels, float* out);

/// Adds to the gradients of a layer's weights and bias, given the gradient of its sums.
void add_layer_gradient(std::span<const LayerInput> inputs, const float* sum_gradient, int pixels,
                        float* weights, float* bias);

}  // namespace mendfield::gated
