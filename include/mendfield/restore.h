// Denoising and inpainting of grey images with a Field of Experts.
#pragma once

#include <optional>

#include "mendfield/depth.h"

namespace mendfield {

struct RestoreOptions {
  /// The noise's standard deviation in the image's own unit. By default known pixels are kept exactly.
  std::optional<double> noise{};
  /// The image's size. Pixels where it is not 0 are inpainted, as are NaN and inf in the image.
  ImageView missing{};
  /// A guide of the image's size. It may have holes.
  ImageView depth{};
  DepthKind kind = DepthKind::depth;
  /// The value of white. By default 255 for 8 bits, 65535 for 16 bits, and for other types the first of
  /// 1, 255 and 65535 that the image's values fit. The summary says which.
  std::optional<double> white{};
  /// By default the built-in "grey", or "joint" if there is a guide.
  std::optional<Model> model{};
  /// By default `mean`.
  std::optional<Method> method{};
  SamplingOptions sampling{};
  RunOptions run{};
};

struct RestoreResult {
  Image<float> image;   ///< In the input's unit.
  Image<float> stddev;  ///< The posterior's standard deviation.
  Summary summary;
};

RestoreResult restore_image(const ImageView& image, const RestoreOptions& options = {});

}  // namespace mendfield
