#include "labels/refiner.h"

#include "compute/scratch.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/check.h"
#include "labels/geodesic.h"

namespace mendfield::labels {
namespace {

Space space_of(const ImageView& scores, const ImageView& color, const LabelInputOptions& options) {
  require_image("the array of scores", scores);
  require(!color.given() || (color.height == scores.height && color.width == scores.width),
          "the scores are {}x{} pixels, but color is {}x{}", scores.width, scores.height, color.width,
          color.height);
  require(options.slices >= 1 && scores.height % options.slices == 0, "{} rows cannot be {} slices",
          scores.height, options.slices);
  crf::require_label_count({scores.height, scores.width}, scores.channels);
  const std::size_t axes = options.slices > 1 || options.spacing.size() == 3 ? 3 : 2;
  std::vector<double> spacing = options.spacing.empty() ? std::vector(axes, 1.0) : options.spacing;
  require(spacing.size() == axes, "spacing has {} values, and the scores span {} axes", spacing.size(), axes);
  for (const double step : spacing) {
    require(step > 0 && std::isfinite(step), "a spacing is {}, and must be positive and finite", step);
  }
  if (options.slices == 1 && axes == 3) spacing.erase(spacing.begin());
  const double finest = std::ranges::min(spacing);
  for (double& step : spacing) step /= finest;
  return {gauss::Tiling({scores.height / options.slices, scores.width, options.slices}), spacing};
}

}  // namespace

Refiner::Refiner(Job& job, const ImageView& scores, const ImageView& color, const ImageView& depth,
                 const LabelInputOptions& options)
    : seed_(job.seed()),
      space_(space_of(scores, color, options)),
      guide_(color.given() ? Guide(job, space_, color) : Guide()),
      scores_(job, space_, scores, guide_, options),
      depth_(depth.given() ? DepthGuide(job, space_, depth, color, options.kind) : DepthGuide()) {}

FilterOptions Refiner::blur_options(double width, Normalization normalization) const {
  // A separable blur keeps a row per pixel, and the lattice a row per few pixels.
  const bool lattice = scores_.contenders().size() > 8 && width >= 2;
  return {lattice ? std::optional(FilterMethod::lattice) : std::nullopt, normalization};
}

/// U(l) = -log(doubt + kept p(l) + (1 - kept) blurred p(l)) + balance log(l's share of the pixels + 1%).
void Refiner::set_unary(const LabelSettings& settings, crf::MeanField& field) const {
  // Without this share of the scores as they are, the blur would erase thin parts.
  constexpr float kKept = 0.3F;
  const gauss::Tiling& tiling = space_.tiling;
  const std::size_t labels = field.labels();
  const std::size_t stride = gauss::row_stride(field.labels());
  Scratch<float> planes(tiling.plane_size() * scores_.classes().size());
  Scratch<float> rows(tiling.plane_size() * stride);
  std::optional<gauss::NormalizedFilter> filter;
  std::optional<gauss::NormalizedFilter::Pass> blur;
  if (settings.softness >= 0.1) {
    filter.emplace(tiling, Features{space_.widths(settings.softness)},
                   blur_options(settings.softness, Normalization::after));
    blur.emplace(*filter, stride);
    tiling.parallel([&](const gauss::Tile& tile) {
      scores_.read(tile, stride, planes.mine(), rows.mine());
      blur->splat(tile, rows.mine());
    });
    blur->blur();
  }

  std::vector<float> biases(labels);
  std::ranges::transform(scores_.shares(), biases.begin(), [&](float share) {
    return static_cast<float>(settings.balance * std::log(share + 0.01));
  });
  const auto doubt = static_cast<float>(settings.doubt);
  const float scale = blur ? kKept : 1;
  field.fill_unary([&](const gauss::Tile& tile, float* energies) {
    float* row = rows.mine();
    scores_.read(tile, stride, planes.mine(), row);
    if (blur) blur->slice(tile, (1 - kKept) / kKept, row);
    for (int i = 0; i < tile.count; ++i, row += stride) {
      for (std::size_t l = 0; l < labels; ++l) *energies++ = biases[l] - std::log(scale * row[l] + doubt);
    }
  });
}

void Refiner::add_kernels(const LabelSettings& settings, crf::MeanField& field) const {
  const auto add = [&](double weight, const Features& features, const FilterOptions& options) {
    if (weight != 0) field.add_kernel({&features, 1}, {weight, {}, options});
  };
  const auto add_blur = [&](double weight, double width) {
    add(weight, {space_.widths(width)}, blur_options(width, Normalization::symmetric));
  };
  const auto reach = space_.widths(settings.position_width);
  add_blur(settings.smooth_weight, settings.smooth_width);
  if (!guide_.values.empty()) {
    const double color_width = guide_.width(settings.color_width);
    if (settings.geodesic > 0) {
      const Image<float> features = geodesic_features(space_, guide_, settings.geodesic, seed_);
      std::vector<double> widths(features.channels(), settings.position_width);
      std::fill(widths.end() - guide_.values.channels(), widths.end(), color_width);
      add(settings.color_weight, {{}, features, widths}, {});
    } else {
      add(settings.color_weight, {reach, guide_.values, {color_width}}, {});
    }
    add_blur(-settings.contrast * settings.color_weight, settings.position_width);
  }
  if (!depth_.log_depth.empty()) {
    add(settings.depth_weight, {reach, depth_.log_depth, {settings.depth_width}},
        {.trust = depth_.trust(settings.depth_width)});
  }
}

Image<float> Refiner::solve(const LabelSettings& settings, int iterations,
                            FunctionRef<void(int)> on_update) const {
  const PointGrid& grid = space_.grid();
  crf::MeanField field(grid, static_cast<int>(scores_.contenders().size()));
  if (field.labels() == 1) return {grid.rows(), grid.width, 1, 1};
  set_unary(settings, field);
  field.clamp(scores_.clamped());
  if (iterations > 0) add_kernels(settings, field);
  Image<float> probabilities(grid.rows(), grid.width, field.labels());
  field.infer({.iterations = iterations}, probabilities.row(0), on_update);
  return probabilities;
}

Image<std::int32_t> Refiner::labels_of(const Image<float>& probabilities) const {
  Image<std::int32_t> labels = crf::most_probable(probabilities);
  for (std::int32_t& label : labels.elements()) label = scores_.classes()[scores_.contenders()[label]];
  return labels;
}

}  // namespace mendfield::labels
