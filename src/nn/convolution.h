// The three kernels that a layer needs, as a Sweep runs them.
#pragma once

#include "compute/sweep.h"

namespace mendfield::nn {

inline constexpr int kMaxTaps = 9;
inline constexpr int kMaxChannels = 128;

/// The neighbours that a layer reads.
struct Taps {
  int count = 1;
  Offset steps[kMaxTaps] = {};  // NOLINT(*-avoid-c-arrays): kernels index it
};

/// The size of a layer's output beside its input. On the CPU, these kernels know only `same`.
enum class Scaling {
  same,
  down,  ///< Half the size: each pixel is made from 2 x 2 pixels, which are the layer's taps.
  up,    ///< Twice the size: each input pixel makes 2 x 2 pixels, which have their own weights.
};

/// out = mask max(s, leak s), where s = the sum over taps of weights^T in + biases + addend.
struct Convolve {
  PlaneView in;
  Taps taps;
  Address<const float> weights;  ///< Taps x inputs x outputs, or to double the size inputs x 4 x outputs.
  Address<const float> biases{};
  PlaneView addend{};  ///< It may be `out`.
  float leak = 1;
  PlaneView mask{};
  PlaneView out;
  Scaling scaling = Scaling::same;  ///< The raster is that of `out`.
};

/// Turns the gradient by a layer's output into that by its sums, in place, and adds that to `by_addend`.
struct RectifyBackward {
  PlaneView out;
  float leak = 1;
  PlaneView mask{};
  PlaneView by_out;
  PlaneView by_addend{};
};

void run_row(const Convolve& kernel, const Row& row);
void run_row(const RectifyBackward& kernel, const Row& row);
void run_on_gpu(const Convolve& kernel, const Raster& raster);
void run_on_gpu(const RectifyBackward& kernel, const Raster& raster);

/// Adds to the gradient by a layer's weights, which that by its biases follows.
struct WeightGradient {
  PlaneView in;
  Taps taps;
  PlaneView by_sums;
  Address<float> by_weights;
  Scaling scaling = Scaling::same;  ///< The raster is the smaller one.
};

/// Rows must not run at the same time.
void run_row(const WeightGradient& kernel, const Row& row);
void run_on_gpu(const WeightGradient& kernel, const Raster& raster);

}  // namespace mendfield::nn
