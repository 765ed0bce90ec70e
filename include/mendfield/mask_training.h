// Trains the network that `refine_masks` and `refine_labels` run near borders. To fit a trained one to a few
// examples of your own, use `train_labels`.
#pragma once

#include <optional>
#include <span>

#include "mendfield/example.h"
#include "mendfield/labels.h"

namespace mendfield {

struct MaskTrainingOptions {
  /// A label model, whose gate and settings the result keeps. If it has a network, training goes on from
  /// that. By default "gated_crf", which has none.
  std::optional<Model> start{};
  int steps = 30000;
  int batch = 8;  ///< Scenes per step.
  double learning_rate = 0.01;
  /// The share of scenes in which one photo is pasted on another. Only these teach the opacity.
  double pasted = 0.45;
  CheckpointOptions checkpoint{};
  RunOptions run{};
};

/// An example with scores shows a real network's errors. One without them needs only a photo and its regions:
/// training spoils those, and pastes photos on each other through them. Examples are drawn by their weights.
TrainingResult train_masks(std::span<const LabelExample> examples, const MaskTrainingOptions& options = {});

}  // namespace mendfield
