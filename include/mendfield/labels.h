// Label refinement: moves a segmentation's borders onto the edges of a photo, a scan or a depth map.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "mendfield/depth.h"

namespace mendfield {

/// Pixels of one image that `refine_labels` takes: 268 million. It works on large ones in windows.
inline constexpr std::int64_t kMaxLabelPixels = std::int64_t{1} << 28;

enum class ScoresAre {
  labels,         ///< Whole numbers, or 8-bit RGB(A) colours. The default for integer types.
  probabilities,  ///< A channel per label, or one for the second of two. The default for floats.
  logits,         ///< Likewise, before the softmax or the sigmoid.
};

/// How a photo was brought to the aspect ratio of a network's input, and so of its output.
enum class Padding {
  none,    ///< It was stretched.
  end,     ///< It was padded below or on the right, as for SAM.
  centre,  ///< It was padded equally on two sides, as for YOLO.
};

/// The value of a setting that is left as the model has it.
inline constexpr double kAsInModel = std::numeric_limits<double>::quiet_NaN();

/// The unary and the kernels of the CRF. Widths are standard deviations; those of position are in pixels of
/// the finest axis. A weight of 0 leaves its kernel out. `label_settings_of` gives a model's values, and
/// docs/labels.md the energy.
struct LabelSettings {
  double softness = kAsInModel;      ///< The width of the blur that says how unsure the scores' borders are.
  double doubt = kAsInModel;         ///< Added to every probability, so that no label is ruled out.
  double balance = kAsInModel;       ///< How far small classes are favoured, against their erosion.
  double smooth_width = kAsInModel;  ///< The kernel on position alone.
  double smooth_weight = kAsInModel;
  double position_width = kAsInModel;  ///< How far the kernels on colour and depth reach.
  double color_width = kAsInModel;     ///< As a share of the guide's range.
  double color_weight = kAsInModel;
  double contrast = kAsInModel;     ///< The share of the colour kernel's pull that mere nearness takes back.
  double geodesic = kAsInModel;     ///< Above 0, paths across edges are longer for the colour kernel. Try 1.
  double depth_width = kAsInModel;  ///< As a share of the depth.
  double depth_weight = kAsInModel;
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
  /// Of the guide, if it has more than the scores. The spacing, the truth and the result are the guide's.
  std::optional<int> color_slices{};
  /// For an image. If the aspect ratios differ, by default the guide's edges decide, or the call is refused.
  std::optional<Padding> padding{};
};

struct LabelOptions {
  LabelInputOptions input{};
  /// Registered to the guide, and of its size or smaller. It may have holes, as in `complete_depth`.
  ImageView depth{};
  /// "border_net", which is the default, "gated_crf", "plain_crf", or one from `train_labels`.
  std::optional<Model> model{};
  /// Those that are set replace the model's. They are the gated CRF's, so a change has that run in place of a
  /// network.
  std::optional<LabelSettings> settings{};
  int iterations = 5;  ///< Of the CRF. A network's passes follow from the scores' resolution.
  RunOptions run{};
  /// False leaves the result's probabilities empty, which saves 4 bytes for each pixel and class.
  bool probabilities = true;
};

struct LabelResult {
  Image<std::int32_t> labels;  ///< A label map's own values, colours as 0xRRGGBB, or channels' numbers.
  Image<float> probabilities;  ///< A channel for each of `classes`. 0 for labels that cannot win.
  std::vector<std::int32_t> classes;  ///< Ascending.
  Summary summary;
};

/// `color` is the guide, with any number of channels in one unit. It is optional. Scores that are smaller
/// than the guide are stretched to its size.
LabelResult refine_labels(const ImageView& scores, const ImageView& color, const LabelOptions& options = {});

/// What the options say that scores of this type are, or else what the type suggests.
ScoresAre scores_are_of(ElementType type, const LabelInputOptions& options);

/// The labels that the scores give before any refinement, at the size of `color` if that is given.
Image<std::int32_t> labels_of_scores(const ImageView& scores, const ImageView& color,
                                     const LabelInputOptions& options = {}, const RunOptions& run = {});

/// x0, y0, x1, y1. The photo's first pixel spans 0 to 1.
using MaskBox = std::array<double, 4>;

struct MaskOptions {
  /// By default floats are probabilities. Whole numbers are a hard mask if they have one value besides 0, a
  /// soft one if they shade into each other, and an instance map ("labels") if each value fills a region.
  std::optional<ScoresAre> scores_are{};
  /// As in LabelOptions.
  std::optional<Model> model{};
  std::optional<LabelSettings> settings{};
  int iterations = 5;
  RunOptions run{};
  /// One for each mask, which then covers that box and not the photo.
  std::optional<std::vector<MaskBox>> boxes{};
  /// As in LabelInputOptions.
  std::optional<Padding> padding{};
  /// Also gives each mask's opacity. It needs a model with a network.
  bool alpha = false;
};

/// A rectangle of the photo. Outside it, the mask is empty.
struct RefinedMask {
  int top = 0;
  int left = 0;
  Image<float> probabilities;  ///< The mask is where they are above 1/2. Empty for an empty mask.
  std::int32_t id = 0;         ///< Its value in an instance map, or else its place from 1 on.
  Image<float> alpha{};        ///< How much of each pixel the object covers, if that was asked for.
};

struct MaskResult {
  std::vector<RefinedMask> masks;
  Summary summary;
  bool from_instance_map = false;  ///< If so, there is a mask for each value but 0, in ascending order.
};

/// Refines each mask against its own surroundings, so masks may overlap, and the time follows their areas.
/// Each has one channel and any size. A lone one may be an instance map.
MaskResult refine_masks(std::span<const ImageView> masks, const ImageView& color,
                        const MaskOptions& options = {});

/// Gives each pixel of the photo the `id` of its most probable mask, or 0 if it is in none.
Image<std::int32_t> labels_of_masks(std::span<const RefinedMask> masks, int height, int width);

/// An 8-bit RGBA picture of what `alpha` covers, with the background's colour taken out of the rim. A photo
/// of floats runs from 0 to 1, or to 255.
Image<std::uint8_t> cut_out(const ImageView& color, const ImageView& alpha, const RunOptions& run = {});

struct LabelExample {
  ImageView scores{};
  ImageView color{};
  ImageView truth{};  ///< A label map. Pixels that are `input.ignore` are not scored.
  ImageView depth{};
  LabelInputOptions input{};
  double weight = 1;  ///< How much it counts when the gate is learned.
};

struct LabelTrainingOptions {
  /// Those that are set replace the model's at the start. A setting of 0 stays 0.
  LabelSettings start{};
  /// Passes of the search over the settings, with ever smaller steps.
  int rounds = 3;
  RunOptions run{};
  /// Where training starts. By default "border_net".
  std::optional<Model> model{};
  /// Of gradient descent, for a model that has a network or a gate.
  int steps = 150;
  /// Of the cross-validation. There are at most as many as examples, and 0 does without.
  int folds = 4;
  /// Learns a gate from nothing and for any classes, as for the built-in model. It starts with the
  /// settings of "plain_crf".
  bool new_gate = false;
};

/// Fits a model to the examples. The summary has the cross-validated mean IoU: of the scores themselves
/// ("input_miou"), under the start ("start_miou") and under the model ("miou"). If fitting does not give the
/// best of the three, the model is the start, or one that changes nothing.
TrainingResult train_labels(std::span<const LabelExample> examples, const LabelTrainingOptions& options = {});

LabelSettings label_settings_of(const Model& model);

}  // namespace mendfield
