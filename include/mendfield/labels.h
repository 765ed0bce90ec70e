// Label refinement: moves a segmentation's borders onto the edges of a photo, a scan or a depth map.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mendfield/depth.h"

namespace mendfield {

enum class ScoresAre {
  labels,         ///< One channel of whole numbers. The default for integer types.
  probabilities,  ///< A channel per label, or one for the second of two. The default for floats.
  logits,         ///< Likewise, before the softmax or the sigmoid.
};

/// What `train_labels` fits. Widths are standard deviations; those of position are in pixels of the finest
/// axis. A weight of 0 leaves its kernel out. docs/labels.md gives the energy.
struct LabelSettings {
  double softness = 4;      ///< The width of the blur that says how unsure the scores' borders are.
  double doubt = 0.03;      ///< Added to every probability, so that no label is ruled out.
  double balance = 0.4;     ///< How far small classes are favoured, against the kernels that erode them.
  double smooth_width = 3;  ///< The kernel on position alone.
  double smooth_weight = 2;
  double position_width = 25;  ///< How far the kernels on colour and depth reach.
  double color_width = 0.025;  ///< As a share of the guide's range.
  double color_weight = 10;
  double contrast = 0.2;      ///< The share of the colour kernel's pull that mere nearness takes back.
  double geodesic = 0;        ///< Above 0, paths across edges are longer for the colour kernel. Try 1.
  double depth_width = 0.03;  ///< As a share of the depth.
  double depth_weight = 10;
};

/// How to read an input. An array over a volume is a view of `slices * height` rows.
struct LabelInputOptions {
  std::optional<ScoresAre> scores_are{};
  /// In a label map, the value of pixels that have no label yet. They are inferred.
  std::optional<std::int64_t> ignore{};
  /// Whether a label map's labelled pixels are certain, and stay. By default if most pixels are `ignore`.
  std::optional<bool> scribbles{};
  DepthKind kind = DepthKind::depth;
  int slices = 1;
  /// Between pixels along (y, x) or (z, y, x), in any one unit. By default equal.
  std::vector<double> spacing{};
};

struct LabelOptions {
  LabelInputOptions input{};
  /// Registered to the guide, and of its size or smaller. It may have holes, as in `complete_depth`.
  ImageView depth{};
  /// From `train_labels`. By default the settings are those of `LabelSettings`.
  std::optional<Model> model{};
  /// In place of the model's.
  std::optional<LabelSettings> settings{};
  int iterations = 5;
  RunOptions run{};
};

struct LabelResult {
  Image<std::int32_t> labels;         ///< A label map's own values, or else the channels' numbers.
  Image<float> probabilities;         ///< A channel for each of `classes`. 0 for labels that cannot win.
  std::vector<std::int32_t> classes;  ///< Ascending.
  Summary summary;
};

/// `color` is the guide, with any number of channels in one unit. It is optional.
LabelResult refine_labels(const ImageView& scores, const ImageView& color, const LabelOptions& options = {});

struct LabelExample {
  ImageView scores{};
  ImageView color{};
  ImageView truth{};  ///< A label map. Pixels that are `input.ignore` are not scored.
  ImageView depth{};
  LabelInputOptions input{};
};

struct LabelTrainingOptions {
  /// Where the search starts. A setting of 0 stays 0.
  LabelSettings start{};
  /// Passes over all settings, with ever smaller steps.
  int rounds = 3;
  RunOptions run{};
};

/// Fits the settings to three quarters of the examples. The summary has the mean IoU on the others: of the
/// scores themselves ("input_miou"), under the start ("start_miou") and under the model ("miou").
TrainingResult train_labels(std::span<const LabelExample> examples, const LabelTrainingOptions& options = {});

LabelSettings label_settings_of(const Model& model);

}  // namespace mendfield
