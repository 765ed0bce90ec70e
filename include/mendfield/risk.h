// Training of the judge that gives `complete_depth` each estimate's risk. docs/risk.md describes it.
#pragma once

#include <optional>
#include <span>

#include "mendfield/example.h"

namespace mendfield {

struct RiskTrainingOptions {
  /// The judge to go on training, such as `load_model("risk")`. By default training starts from scratch.
  std::optional<Model> start{};
  int steps = 2000;
  int batch = 8;  ///< Frames per step.
  /// How many frames are given holes and completed before the first step. Each keeps up to 300 kB.
  int frames = 2000;
  int frame_size = 480;  ///< The most pixels on a frame's side.
  double learning_rate = 0.003;
  /// The share of frames that come from generated scenes and not from the examples.
  double generated = 0.3;
  /// The share of the examples that is left out, to measure the judge before and after.
  double validation = 0.125;
  CheckpointOptions checkpoint{};
  RunOptions run{};
};

/// Hides what a sensor would lose, fills it with the built-in depth models, and learns where they err. The
/// result is a model of kind "risk". The summary has its loss on the left-out examples, as "error_before"
/// and "error_after".
TrainingResult train_risk(std::span<const Example> examples, const RiskTrainingOptions& options = {});

}  // namespace mendfield
