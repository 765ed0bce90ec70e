// Training of the gated field, the default model of `complete_depth`.
#pragma once

#include <optional>
#include <span>

#include "mendfield/example.h"

namespace mendfield {

struct GatedTrainingOptions {
  /// The model to adapt, such as `load_model("gated")`. By default training starts from scratch.
  std::optional<Model> start{};
  int steps = 2000;
  int batch = 16;  ///< Crops per step.
  /// By default 0.004 from scratch and 0.0005 when adapting.
  std::optional<double> learning_rate{};
  /// The share of crops that come from generated scenes and not from the examples.
  double generated = 0.25;
  CheckpointOptions checkpoint{};
  RunOptions run{};
};

/// Learns to restore measurements that it hides, so raw frames with holes need no ground truth.
TrainingResult train_gated(std::span<const Example> examples, const GatedTrainingOptions& options = {});

}  // namespace mendfield
