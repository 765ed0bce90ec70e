// What a gated model is made of. Its file holds this as JSON, which docs/methods-depth.md specifies, so a new
// model needs no new code.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gated/kernels.h"
#include "nn/network.h"

namespace mendfield::gated {

enum class SolverKind {
  none,        ///< The stage only predicts errors.
  relaxation,  ///< Jacobi's method with momentum. It reaches a pixel farther with each step.
  multigrid,   ///< Preconditioned conjugate gradients, on the CPU alone.
};

struct StageDescription {
  std::string name;
  int halvings = 0;  ///< It works at 1 / 2^halvings of the size.
  Offset ring{2, 3};

  /// The gate's input is these features, and then the state that the stage before left.
  std::vector<Feature> features;
  int state_inputs = 0;
  nn::Network gate;
  /// The gate's activations are zero except at free pixels and their neighbours.
  bool masked = false;
  Outputs outputs;
  nn::Channels state{};
  int state_channels = 0;

  SolverKind solver = SolverKind::none;
  int steps = 0;
  double tolerance = 1e-3;  ///< Of the multigrid solver, as a share of its first error.
  bool steps_cut_edges = true;
  bool clamps_ringing = false;

  /// Where a feature starts in the gate's input, or -1.
  [[nodiscard]] int first_channel(Feature feature) const;
};

using Pipeline = std::vector<StageDescription>;

struct Description {
  /// Throws InvalidInput, naming the fault, unless the text describes a model that can run.
  static Description parse(std::string_view text);

  /// Levels are logarithms on a fixed scale, and not fitted to each frame's percentiles.
  bool logarithmic = false;
  bool sharp = false;  ///< Its own kind of edges.
  /// For measurements of single pixels, and for coarse ones.
  Pipeline pixels;
  Pipeline coarse;
  std::size_t weight_count = 0;
  std::string text;

  [[nodiscard]] const Pipeline& pipeline(bool is_coarse) const { return is_coarse ? coarse : pixels; }
  [[nodiscard]] bool uses_multigrid() const { return pixels.front().solver == SolverKind::multigrid; }
  /// Multigrid meets a coarse pixel by a linear constraint, and a mean of values is not linear in logarithms.
  [[nodiscard]] bool is_logarithmic(bool is_coarse) const {
    return logarithmic && !(is_coarse && uses_multigrid());
  }
  [[nodiscard]] bool can_repair() const { return pixels.front().outputs.trust >= 0; }
};

}  // namespace mendfield::gated
