#include "labels/plain_field.h"

#include "compute/scratch.h"
#include "labels/geodesic.h"

namespace mendfield::labels {
namespace {

/// How to filter by position alone.
FilterOptions blur_options(const LabelProblem& problem, double width, Normalization normalization) {
  // A separable blur keeps a row per pixel, and the lattice a row per few pixels.
  const bool lattice = problem.labels() > 8 && width >= 2;
  return {lattice ? std::optional(FilterMethod::lattice) : std::nullopt, normalization};
}

Kernel add_kernel(crf::Field& field, double weight, const Features& features, const FilterOptions& options) {
  return {field.add_kernel({&features, 1}, {weight, {}, options}), static_cast<float>(weight)};
}

Kernel add_blur(const LabelProblem& problem, double weight, double width, crf::Field& field) {
  return add_kernel(field, weight, {problem.space.widths(width)},
                    blur_options(problem, width, Normalization::symmetric));
}

/// Each pixel's x and y in the whole image, and then its guide. Windows that overlap then share a lattice.
Image<float> placed_guide(const LabelProblem& problem) {
  const Image<float>& guide = problem.guide.values;
  Image<float> features(guide.height(), guide.width(), 2 + guide.channels());
  parallel_rows(guide.height(), guide.width(), [&](int y) {
    for (int x = 0; x < guide.width(); ++x) {
      features(y, x, 0) = static_cast<float>(problem.corner[2] + x);
      features(y, x, 1) = static_cast<float>(problem.corner[1] + y);
      std::copy_n(&guide(y, x), guide.channels(), &features(y, x, 2));
    }
  });
  return features;
}

Kernel add_color_kernel(const LabelProblem& problem, const LabelSettings& settings,
                        const FilterOptions& options, crf::Field& field) {
  const auto reach = problem.space.widths(settings.position_width);
  const double color_width = problem.guide.width(settings.color_width);
  const auto add_with = [&](const Image<float>& features, std::vector<double> widths) {
    widths.resize(features.channels(), color_width);
    return add_kernel(field, settings.color_weight, {{}, features, widths}, options);
  };
  if (settings.geodesic > 0) {
    const Image<float> features =
        geodesic_features(problem.space, problem.guide, settings.geodesic, problem.seed);
    return add_with(features, std::vector(features.channels() - problem.guide.values.channels(),
                                          settings.position_width));
  }
  if (problem.corner != Triple{} && reach.size() == 2)
    return add_with(placed_guide(problem), {reach[1], reach[0]});
  return add_kernel(field, settings.color_weight, {reach, problem.guide.values, {color_width}}, options);
}

void set_plain_unary(const LabelProblem& problem, const LabelSettings& settings, crf::Field& field) {
  const gauss::Tiling& tiling = problem.space.tiling;
  const std::size_t labels = problem.labels();
  const std::size_t stride = gauss::row_stride(problem.labels());
  Scratch<float> scratch(tiling.plane_size() * stride);
  const auto rows_of = [&](const gauss::Tile& tile) {
    float* rows = scratch.mine();
    std::fill_n(rows, tile.padded_count() * stride, 0.0F);
    tiling.read_rows(tile, problem.probabilities, stride, rows);
    return rows;
  };
  std::optional<gauss::NormalizedFilter> filter;
  std::optional<gauss::NormalizedFilter::Pass> blur;
  if (settings.softness >= 0.1) {
    filter.emplace(tiling, Features{problem.space.widths(settings.softness)},
                   blur_options(problem, settings.softness, Normalization::after));
    blur.emplace(*filter, stride);
    tiling.parallel([&](const gauss::Tile& tile) { blur->splat(tile, rows_of(tile)); });
    blur->blur();
  }

  const PlainUnary unary(problem, settings);
  const float scale = blur ? PlainUnary::kKept : 1;
  field.fill_unary([&](const gauss::Tile& tile, float* energies) {
    float* row = rows_of(tile);
    if (blur) blur->slice(tile, (1 - scale) / scale, row);
    for (int i = 0; i < tile.count; ++i, row += stride) {
      for (std::size_t l = 0; l < labels; ++l) *energies++ = -unary.logit(l, scale * row[l]);
    }
  });
}

}  // namespace

PlainUnary::PlainUnary(const LabelProblem& problem, const LabelSettings& settings)
    : doubt_(static_cast<float>(settings.doubt)) {
  for (const float share : problem.shares)
    biases_.push_back(static_cast<float>(settings.balance * std::log(share + 0.01)));
}

Kernels add_kernels(const LabelProblem& problem, const LabelSettings& settings,
                    std::optional<FilterMethod> method, crf::Field& field) {
  Kernels kernels;
  if (settings.smooth_weight > 0)
    kernels.smooth = add_blur(problem, settings.smooth_weight, settings.smooth_width, field);
  if (settings.color_weight > 0 && !problem.guide.values.empty()) {
    kernels.guided.push_back(add_color_kernel(problem, settings, {method}, field));
  }
  if (settings.depth_weight > 0 && !problem.depth.log_depth.empty()) {
    const Features features = {
        problem.space.widths(settings.position_width), problem.depth.log_depth, {settings.depth_width}};
    kernels.guided.push_back(
        add_kernel(field, settings.depth_weight, features,
                   {.method = method, .trust = problem.depth.trust(settings.depth_width)}));
  }
  return kernels;
}

void build_plain_field(const LabelProblem& problem, const LabelSettings& settings, int iterations,
                       crf::Field& field) {
  set_plain_unary(problem, settings, field);
  if (problem.scribbles) field.clamp(problem.given);
  if (iterations == 0) return;
  add_kernels(problem, settings, std::nullopt, field);
  const double taken_back = settings.contrast * settings.color_weight;
  if (taken_back > 0 && !problem.guide.values.empty())
    add_blur(problem, -taken_back, settings.position_width, field);
}

}  // namespace mendfield::labels
