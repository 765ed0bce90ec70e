// The scalars of conjugate gradients. They stay on the device, and kernels of one place change them.
#pragma once

#include <cmath>

#include "compute/address.h"

namespace mendfield::linear {

/// The tolerances bound r^T M^-1 r, which estimates the error's energy e^T A e. Meeting either ends the
/// solve.
struct SolveLimits {
  int iterations = 200;
  double relative = 1e-5;  ///< Of the first error, in the energy norm.
  double absolute = 0;     ///< In energy.
  /// If this number on the device is above the next, the solve takes one iteration fewer.
  const double* spares_one_if = nullptr;
  double is_above = 0;
};

struct SolveState {
  double energy;     ///< r^T M^-1 r.
  double curvature;  ///< d^T A d, of the direction d.
  double previous_energy;
  double target;
  float kept;  ///< The share of the last direction that the next one keeps.
  float length;
  float residual_length;  ///< 0 in the last iteration, whose residual nothing reads.
  int limit;
  int iterations;
  unsigned all_iterations;  ///< Of every solve so far.
  bool stopped;
  bool converged;
};

struct StartSolve {
  SolveState* state;
  SolveLimits limits;

  MENDFIELD_KERNEL void operator()(int /*y*/, int /*x*/) const {
    const bool spares = limits.spares_one_if != nullptr && *limits.spares_one_if > limits.is_above;
    state->limit = limits.iterations - (spares ? 1 : 0);
    state->iterations = 0;
    state->stopped = state->limit <= 0;
    state->converged = false;
  }
};

/// After `energy` is summed.
struct ChooseDirection {
  SolveState* state;
  SolveLimits limits;

  MENDFIELD_KERNEL void operator()(int /*y*/, int /*x*/) const {
    SolveState now = *state;
    if (now.iterations == 0)
      now.target =
          std::fmax(std::fmax(limits.relative * limits.relative * now.energy, limits.absolute), 1e-25);
    now.converged = now.energy <= now.target;
    now.stopped = now.stopped || !(now.energy > now.target);
    now.kept = static_cast<float>(now.iterations == 0 ? 0 : now.energy / now.previous_energy);
    *state = now;
  }
};

/// After `curvature` is summed.
struct ChooseLength {
  SolveState* state;

  MENDFIELD_KERNEL void operator()(int /*y*/, int /*x*/) const {
    SolveState now = *state;
    const bool descends = now.curvature > 0;
    now.length = descends ? static_cast<float>(now.energy / now.curvature) : 0;
    now.previous_energy = now.energy;
    now.iterations += descends ? 1 : 0;
    now.all_iterations += descends ? 1 : 0;
    now.stopped = !descends || now.iterations == now.limit;
    now.residual_length = now.stopped ? 0 : now.length;
    *state = now;
  }
};

}  // namespace mendfield::linear
