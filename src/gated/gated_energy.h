// One stage's Gaussian field. Over the edges between each pixel p and its 8 neighbours q:
//
//   E(x) = sum of w (x_q - x_p - t)^2 / 2,
//   log w = squash(logit_p + logit_q - 1.5 colour contrast - 2 step size - log of the edge's length squared),
//   t = the mean over both ends of (slope (1 + gain) + tilt / 4) . (q - p) + keep (the earlier x_q - x_p)
//   / 4.
//
// The weights stand where a Field of Experts has its mixtures' scales. With t equal to a plane's own steps,
// that plane is the minimum whatever the weights, so texture is not printed into it.
#pragma once

#include "gated/gated_scene.h"
#include "linear/stencil.h"

namespace mendfield::gated {

/// The gate's outputs. Each name is the first of a run.
enum GateOutput {
  kLogits = 0,  ///< One for each of kDirections.
  kTilts = 8,   ///< Along y and x.
  kGain = 10,
  kKeep,
  kOutputCount
};

struct EdgeSource {
  const ScenePlanes& scene;
  const linear::Planes& outputs;
  const float* earlier = nullptr;  ///< The estimate that the gate saw.
  /// The first stage's estimate is a guess, so its steps do not count in the weights.
  bool trusts_steps = true;
};

/// Writes the couplings, and replaces the logit of each edge that a pixel owns by w (x_q - x_p - t).
void assemble_edges(const EdgeSource& source, linear::ChunkSpan chunks, const linear::Stencil& stencil);

struct EdgeGradients {
  const float* solution = nullptr;
  const float* adjoint = nullptr;  ///< A^-1 times the loss's gradient at the solution.
  const linear::Planes& outputs;   ///< Added to.
  float* earlier = nullptr;        ///< Added to.
};

/// Runs on the calling thread alone.
void add_edges_gradient(const EdgeSource& source, linear::ChunkSpan chunks, const linear::Stencil& stencil,
                        const EdgeGradients& gradients);

/// out_p = sum over q of w (x_q - x_p)^2. A^-1 of that is the variance of the measurement at which a random
/// walk from p ends, when x is their mean.
void sum_squared_steps(const linear::Stencil& stencil, linear::ChunkSpan chunks, const float* x, float* out);

/// Clamps a free pixel of one part between two opposite neighbours, if it lies beyond them by less than half
/// of their own step. That is ringing beside an edge; a thin object stands out from like neighbours, and
/// stays.
void clamp_overshoot(const ScenePlanes& scene, int part, linear::ChunkSpan chunks, float* x);

}  // namespace mendfield::gated
