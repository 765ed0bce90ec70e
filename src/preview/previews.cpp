#include "preview/previews.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/model_contents.h"
#include "mendfield/evaluate.h"

namespace mendfield::preview {
namespace {

constexpr int kExpertSide = 180;

void add_stddev(std::vector<Panel>& panels, const Image<float>& stddev) {
  if (!stddev.empty())
    panels.push_back(panel_of_values("stddev", stddev, io::fit_scale(stddev, io::Ramp::heat)));
}

/// Sets `values` to NaN where `mask` is 0 or, if `where_zero` is false, where it is not.
void hide(Image<float>& values, const ImageView& mask, bool where_zero) {
  if (!mask.given()) return;
  const Image<float> marks = read_channel<float>(mask);
  for (std::size_t i = 0; i < marks.elements().size(); ++i) {
    if ((marks.elements()[i] == 0) == where_zero) values.elements()[i] = NAN;
  }
}

/// Pixels that stayed unknown for their risk get a colour that no scale has. Other unknown ones are black.
Panel panel_of_result(const DepthResult& result, double max_risk, const io::ColorScale& scale) {
  constexpr Rgb kPink = {255, 120, 255};
  Panel panel = panel_of_values("result", result.depth, scale);
  bool any_risky = false;
  for (int y = 0; y < result.risk.height(); ++y) {
    for (int x = 0; x < result.risk.width(); ++x) {
      if (!(std::isnan(result.depth(y, x)) && result.risk(y, x) > max_risk)) continue;
      std::ranges::copy(kPink, &panel.picture(y, x));
      any_risky = true;
    }
  }
  if (any_risky) panel.title += " (pink: risky)";
  return panel;
}

double energy_of(const Expert& expert, double response) {
  double density = 0;
  for (std::size_t j = 0; j < expert.weights.size(); ++j) {
    const double variance = expert.variances[j];
    density += expert.weights[j] * std::exp(-response * response / (2 * variance)) / std::sqrt(variance);
  }
  return -std::log(std::max(density, 1e-300));
}

/// The energy over responses of up to 100 levels either way, with its rise in the title.
Panel plot_energy(const Expert& expert) {
  constexpr double kReach = 100;
  const double lowest = energy_of(expert, 0);
  const double rise = std::max(energy_of(expert, kReach) - lowest, 1e-9);
  const auto row_at = [&](int x) {
    const double energy = energy_of(expert, kReach * (2.0 * x / kExpertSide - 1));
    return static_cast<int>((kExpertSide - 2) * (1 - (energy - lowest) / rise));
  };
  io::Picture plot(kExpertSide, kExpertSide, 3, 235);
  for (int x = 0; x < kExpertSide; ++x) {
    const auto [top, bottom] = std::minmax({row_at(x), row_at(x + 1)});
    fill(plot, {top, x, bottom - top + 2, 2}, {35, 90, 180});
  }
  return {fmt::format("energy 0-{:.1f}", rise), plot, io::ColorScale{io::Ramp::diverging, -kReach, kReach}};
}

}  // namespace

io::Picture preview_depth(const ImageView& depth, const ImageView& color, const DepthOptions& options,
                          const DepthResult& result) {
  Image<float> measured = known_depth(depth, options.invalid);
  hide(measured, options.confidence, true);
  io::ColorScale scale = io::fit_scale(result.depth, io::Ramp::spectrum);
  if (options.kind != DepthKind::depth) std::swap(scale.low, scale.high);  // Near, or high, is red.
  std::vector<Panel> panels;
  if (color.given()) panels.push_back({"photo", io::picture_of_photo(color)});
  panels.push_back(panel_of_values("input", measured, scale));
  if (options.repair) {
    hide(measured, result.rejected, true);
    panels.push_back(panel_of_values("rejected", measured, scale));
  }
  panels.push_back(panel_of_result(result, options.max_risk, scale));
  add_stddev(panels, result.stddev);
  return side_by_side(panels);
}

io::Picture preview_restoration(const ImageView& image, const RestoreOptions& options,
                                const RestoreResult& result) {
  Image<float> known = read_channel<float>(image);
  hide(known, options.missing, false);
  const io::ColorScale scale = io::fit_scale(result.image, io::Ramp::grey);
  std::vector panels = {panel_of_values("input", known, scale),
                        panel_of_values("result", result.image, scale)};
  add_stddev(panels, result.stddev);
  return side_by_side(panels);
}

io::Picture preview_sample(const FieldSample& sample) {
  std::vector<Panel> panels;
  if (!sample.intensity.empty()) {
    panels.push_back(
        panel_of_values("intensity", sample.intensity, io::fit_scale(sample.intensity, io::Ramp::grey)));
  }
  if (!sample.depth.empty()) {
    panels.push_back(
        panel_of_values("inverse depth", sample.depth, io::fit_scale(sample.depth, io::Ramp::spectrum)));
  }
  return side_by_side(panels);
}

io::Picture preview_experts(std::span<const Expert> experts) {
  std::vector<Panel> panels;
  for (std::size_t i = 0; i < experts.size(); ++i) {
    const Expert& expert = experts[i];
    // One scale for both filters shows which channel the expert listens to.
    float reach = 0;
    for (const auto* filter : {&expert.intensity_filter, &expert.depth_filter}) {
      for (const float tap : filter->elements()) reach = std::max(reach, std::abs(tap));
    }
    const auto add_filter = [&](std::string_view channel, const Image<float>& filter) {
      if (filter.empty()) return;
      panels.push_back(panel_of_values(fmt::format("{} {}", i + 1, channel), filter,
                                       {io::Ramp::diverging, -reach, reach}));
    };
    add_filter("intensity", expert.intensity_filter);
    add_filter("depth", expert.depth_filter);
    panels.push_back(plot_energy(expert));
  }
  return arrange(panels, 6, kExpertSide);
}

io::Picture preview_arrays(const Model& model) {
  std::vector<Panel> panels;
  for (const auto& [name, tensor] : model.contents().tensors) {
    if (tensor.type != ElementType::float32 || tensor.bytes.empty()) continue;
    const auto values = model.contents().get<float>(name, tensor.shape);
    const int height = tensor.shape.size() > 1 ? static_cast<int>(tensor.shape[0]) : 1;
    const auto view = ImageView::packed(values.data(), height, static_cast<int>(values.size()) / height);
    const io::ColorScale fit = io::fit_scale(view, io::Ramp::diverging);
    const double reach = std::max(-fit.low, fit.high);
    panels.push_back(panel_of_values(name, view, {io::Ramp::diverging, -reach, reach}));
  }
  require(!panels.empty(), "a model of kind '{}' has nothing to draw", model.kind());
  return arrange(panels, 4, 2 * kExpertSide);
}

}  // namespace mendfield::preview
