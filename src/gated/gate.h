// One stage's network. With f the features and s the state that the stage before left:
//
//   hidden = act(Mix [f; s]),   state = act(s + Spread * hidden),   outputs = Read state,
//
// where Spread is a convolution with a cross of five taps, `arm` being one of them, and
// the others act on each pixel alone.
#pragma once

#include <array>

#include "gated/dense_layer.h"
#include "gated/gate_pixels.h"

namespace mendfield::gated {

/// A matrix of kWidth columns among a gate's parameters: a row per input, then the bias.
struct GateMatrix {
  const char* name;
  int first;
  int inputs;

  [[nodiscard]] constexpr int row(int input) const { return first + input * kWidth; }
  [[nodiscard]] constexpr int bias() const { return row(inputs); }
  [[nodiscard]] constexpr int end() const { return bias() + kWidth; }
};

inline constexpr int kTaps = 5;
inline constexpr GateMatrix kMix{"mix", 0, kFeatureCount + kWidth};
inline constexpr GateMatrix kSpread{"spread", kMix.end(), kTaps* kWidth};
inline constexpr GateMatrix kRead{"read", kSpread.end(), kWidth};
inline constexpr std::array<GateMatrix, 3> kGateMatrices = {kMix, kSpread, kRead};
inline constexpr int kGateParameters = kRead.end();

/// One run of a gate. Activations are arrays of `pixels.value_count()` floats.
struct GatePass {
  const GatePixels& pixels;
  FeatureSource source;
  const float* parameters = nullptr;
  linear::Offset arm;
  const float* earlier_state =
      nullptr;  ///< Null at the first stage. Without a backward pass it may be `state`.
  float* hidden = nullptr;
  float* state = nullptr;
  int output_count = 0;
};

/// Writes each output to its plane, at the gate's pixels.
void run_gate(const GatePass& pass, const linear::Planes& outputs);

struct GateGradients {
  const linear::Planes& outputs;
  /// In: from the later stage, or zero. Out: for the earlier one.
  float* state = nullptr;
  float* estimate = nullptr;    ///< Optional. Added to.
  float* parameters = nullptr;  ///< Added to.
};

/// Runs on the calling thread alone. `scratch` is an array of activations whose first slots are zero.
void run_gate_backward(const GatePass& pass, const GateGradients& gradients, float* scratch);

}  // namespace mendfield::gated
