// The gated field's training loss on one crop, and its gradient through every gate and every solve.
#pragma once

#include "gated/gated_inference.h"

namespace mendfield::gated {

struct GatedTarget {
  const Image<float>& truth;   ///< In levels.
  const Image<float>& weight;  ///< What an error of one level costs; 0 where it is not scored.
};

struct GatedLoss {
  double estimate = 0;  ///< Over stages: their weight times (MAE + 0.9 RMSE).
  double error = 0;     ///< The sum of the error gate's two losses.
};

class GatedGradient {
 public:
  /// Adds the gradient of `estimate` to the stages' parameters and, with `options.uncertainty`, that of
  /// `error` to the error gate's. The error gate does not steer the stages. `gradient` is of the one set
  /// of gates that serves this input.
  GatedLoss add(const GatedField& field, const GatedInput& input, const GatedTarget& target,
                GatedInference::Options options, float* gradient);

 private:
  enum Plane { kTruth, kWeight, kEstimate, kAdjoint, kPlaneCount };

  double add_stage_loss(int index, float* gradient);
  void stage_backward(int index, const linear::SolveLimits& limits, float* gradient);
  double error_gate_backward(float* gradient);

  GatedInference inference_;
  linear::Planes planes_;
  linear::Planes output_gradients_;
  Buffer<float> state_gradient_;
  Buffer<float> scratch_;
  std::vector<std::ptrdiff_t> scored_;
};

}  // namespace mendfield::gated
