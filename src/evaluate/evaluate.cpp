#include "mendfield/evaluate.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/photo.h"
#include "depth/depth_map.h"
#include "evaluate/overlaps.h"
#include "evaluate/rims.h"

namespace mendfield {
namespace {

Image<float> read_like_truth(std::string_view name, const ImageView& image, const ImageView& truth) {
  require_plane_like(name, image, "the truth", truth.height, truth.width);
  return read_channel<float>(image);
}

/// Sets `values` to NaN where `unwanted(other)` holds.
template <class Unwanted>
void drop(Image<float>& values, const Image<float>& other, const Unwanted& unwanted) {
  for (std::size_t i = 0; i < values.elements().size(); ++i) {
    if (unwanted(other.elements()[i])) values.elements()[i] = NAN;
  }
}

/// Calls `add(i, result, truth)` for each pixel that is wanted and finite in both maps.
template <class Add>
Evaluation compare(const Image<float>& result, Image<float>& truth, const ImageView& mask, const Add& add) {
  require_plane_like("the result", result, "the truth", truth.height(), truth.width());
  if (mask.given())
    drop(truth, read_like_truth("the mask", mask, truth), [](float value) { return value == 0; });
  Evaluation evaluation;
  evaluation.error.assign(truth.height(), truth.width(), 1, NAN);
  for (std::size_t i = 0; i < truth.elements().size(); ++i) {
    if (!std::isfinite(result.elements()[i]) || !std::isfinite(truth.elements()[i])) continue;
    evaluation.error.elements()[i] = add(i, result.elements()[i], truth.elements()[i]);
    ++evaluation.pixels;
  }
  require(evaluation.pixels > 0, "no pixel to score is known in both the result and the truth");
  return evaluation;
}

/// Adds "mae" and "rmse", and returns the latter.
double score_errors(Evaluation& evaluation) {
  double sum = 0;
  double squares = 0;
  for (const double error : evaluation.error.elements()) {
    if (std::isnan(error)) continue;
    sum += error;
    squares += error * error;
  }
  const auto count = static_cast<double>(evaluation.pixels);
  evaluation.scores = {{"mae", sum / count}, {"rmse", std::sqrt(squares / count)}};
  return evaluation.scores.back().value;
}

Image<float> read_truth(const ImageView& truth, const EvaluationOptions& options) {
  require_plane_like("the truth", truth, "itself", truth.height, truth.width);
  return known_depth(truth, options.invalid.value_or(std::vector<double>{}));
}

}  // namespace

Image<float> known_depth(const ImageView& depth, const std::optional<std::vector<double>>& invalid) {
  depth::DepthMap map;
  map.read("the depth map", depth, invalid);
  return std::move(map.values);
}

Evaluation evaluate_depth(const ImageView& result, const ImageView& truth, const EvaluationOptions& options) {
  constexpr double kStddevsFor90 = 1.645;
  Image<float> wanted = known_depth(truth, options.invalid);
  if (options.given.given()) {
    require_plane_like("the given map", options.given, "the truth", truth.height, truth.width);
    drop(wanted, known_depth(options.given, options.invalid), [](float value) { return !std::isnan(value); });
  }
  const auto stddev =
      options.stddev.given() ? read_like_truth("the stddev", options.stddev, truth) : Image<float>{};
  double relative = 0;
  double near = 0;
  double covered = 0;
  Evaluation evaluation = compare(
      known_depth(result, options.invalid), wanted, options.mask, [&](std::size_t i, float got, float want) {
        const float error = std::abs(got - want);
        relative += want == 0 ? 0 : error / std::abs(want);
        near += got == want || (got / want > 0.8F && got / want < 1.25F) ? 1 : 0;
        covered += !stddev.empty() && error <= kStddevsFor90 * stddev.elements()[i] ? 1 : 0;
        return error;
      });
  score_errors(evaluation);
  const auto count = static_cast<double>(evaluation.pixels);
  const auto asked = std::ranges::count_if(wanted.elements(), [](float value) { return !std::isnan(value); });
  evaluation.scores.push_back({"rel", relative / count});
  evaluation.scores.push_back({"delta1", near / count});
  evaluation.scores.push_back({"missing", 1 - count / static_cast<double>(asked)});
  if (!stddev.empty()) evaluation.scores.push_back({"coverage_90", covered / count});
  return evaluation;
}

Evaluation evaluate_image(const ImageView& result, const ImageView& truth, const EvaluationOptions& options) {
  Image<float> wanted = read_truth(truth, options);
  const double white_of_type = truth.type == ElementType::uint16 ? 65535 : 255;
  const double white =
      options.white.value_or(element_size(truth.type) <= 2 ? white_of_type : white_of(truth));
  require(white > 0, "white is {}, and must be positive", white);
  Evaluation evaluation =
      compare(read_like_truth("the result", result, truth), wanted, options.mask,
              [](std::size_t /*i*/, float got, float want) { return std::abs(got - want); });
  const double rmse = score_errors(evaluation);
  evaluation.scores.push_back({"psnr", 20 * std::log10(white / rmse)});
  return evaluation;
}

Evaluation evaluate_labels(const ImageView& result, const ImageView& truth,
                           const EvaluationOptions& options) {
  evaluate::Overlaps overlaps;
  Image<float> wanted = read_truth(truth, options);
  require(options.slices >= 1 && truth.height % options.slices == 0, "{} rows cannot be {} slices",
          truth.height, options.slices);
  Image<float> found = read_like_truth("the result", result, truth);
  Evaluation evaluation = compare(found, wanted, options.mask, [&](std::size_t /*i*/, float got, float want) {
    overlaps.add(got, want);
    return got == want ? 0.0F : 1.0F;
  });
  for (Image<float>* labels : {&found, &wanted})
    drop(*labels, evaluation.error, [](float error) { return std::isnan(error); });
  evaluation.scores = {{"accuracy", overlaps.accuracy()},
                       {"miou", overlaps.mean_iou(evaluate::Overlaps::Classes::of_either)},
                       {"boundary_iou", evaluate::boundary_iou(found, wanted, options.slices)}};
  return evaluation;
}

}  // namespace mendfield
