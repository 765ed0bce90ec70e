// Scores of a result against the truth.
#pragma once

#include <optional>
#include <vector>

#include "mendfield/run.h"

namespace mendfield {

struct EvaluationOptions {
  /// Only pixels where it is not 0 are scored.
  ImageView mask{};
  /// Values of the truth that are not scored. For depth they mean unknown in every map, and replace the
  /// default, as in `DepthOptions`.
  std::optional<std::vector<double>> invalid{};
  /// Depth: the map before completion. Only its unknown pixels are scored.
  ImageView given{};
  /// Depth: the result's standard deviation, which adds the score "coverage_90".
  ImageView stddev{};
  /// Images: the value of white. By default 255 for a truth of 8 bits and 65535 for uint16; for floats, the
  /// first of 1, 255 and 65535 that the truth fits.
  std::optional<double> white{};
  /// Labels: a volume is a view of `slices * height` rows.
  int slices = 1;
};

struct Evaluation {
  std::int64_t pixels = 0;  ///< How many were scored.
  std::vector<NamedValue> scores;
  Image<float> error;  ///< Absolute, or 1 for a wrong label. NaN where not scored.
};

/// "mae" and "rmse" in the maps' unit; "rel", the mean of |error| / truth; "delta1", the share within a
/// factor of 1.25; "missing", the share of wanted pixels that the result left unknown, which no other score
/// counts.
Evaluation evaluate_depth(const ImageView& result, const ImageView& truth,
                          const EvaluationOptions& options = {});

/// "mae", "rmse" and "psnr" of grey images.
Evaluation evaluate_image(const ImageView& result, const ImageView& truth,
                          const EvaluationOptions& options = {});

/// "accuracy"; "miou" over the classes that occur in either map; and "boundary_iou" over those but 0, which
/// is the IoU of the pixels within 0.5% of the diagonal of their class's outline.
Evaluation evaluate_labels(const ImageView& result, const ImageView& truth,
                           const EvaluationOptions& options = {});

/// The map as floats, with NaN wherever `complete_depth` would take it as unknown.
Image<float> known_depth(const ImageView& depth, const std::optional<std::vector<double>>& invalid = {});

}  // namespace mendfield
