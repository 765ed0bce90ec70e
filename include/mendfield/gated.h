// Training of gated fields, such as the default model of `complete_depth`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mendfield/example.h"

namespace mendfield {

struct GatedTrainingOptions {
  /// The model to adapt, such as `load_model("cascade")`. By default training starts from scratch.
  std::optional<Model> start{};
  int steps = 2000;
  int batch = 16;  ///< Crops per step.
  /// By default 0.004 from scratch and 0.0005 when adapting.
  std::optional<double> learning_rate{};
  /// The share of crops that come from generated scenes and not from the examples.
  double generated = 0.25;
  CheckpointOptions checkpoint{};
  RunOptions run{};
  /// The model's stages, as JSON. By default those of `start`, or of "cascade". Layers that `start` has under
  /// the same name keep its weights.
  std::string description{};
  int crop_size = 96;  ///< Pixels on a crop's side.
  /// The share of the examples that is left out, to judge the model before and after.
  double validation = 0.125;
  /// The pipelines that take turns to learn: "pixels", "coarse", "guided", "repair", "disparity" or
  /// "coarse_disparity". One that is named twice gets two turns. By default each gets one, but with a
  /// `start`, those for a kind of values that no example has get none.
  std::vector<std::string> turns{};
};

/// Learns to restore measurements that it hides, so raw frames with holes need no ground truth. The summary
/// has the mean error on the left-out examples, "error_before" and "error_after", and says if it grew.
/// If it grew while a model was adapted, the result is that model, unchanged.
TrainingResult train_gated(std::span<const Example> examples, const GatedTrainingOptions& options = {});

}  // namespace mendfield
