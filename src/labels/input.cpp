#include "labels/input.h"

#include <cmath>

#include "compute/parallel.h"
#include "core/check.h"
#include "labels/geodesic.h"

namespace mendfield::labels {
namespace {

std::vector<double> relative_spacing(const PointGrid& grid, const std::vector<double>& given) {
  const std::size_t axes = grid.slices > 1 || given.size() == 3 ? 3 : 2;
  std::vector<double> spacing = given.empty() ? std::vector(axes, 1.0) : given;
  require(spacing.size() == axes, "spacing has {} values, and the scores span {} axes", spacing.size(), axes);
  for (const double step : spacing) {
    require(step > 0 && std::isfinite(step), "a spacing is {}, and must be positive and finite", step);
  }
  if (grid.slices == 1 && axes == 3) spacing.erase(spacing.begin());
  const double finest = std::ranges::min(spacing);
  for (double& step : spacing) step /= finest;
  return spacing;
}

/// Sets the scene's `given`, and fills in the probabilities where that is -1.
void label_ignored_pixels(Scene& scene, bool is_whole) {
  Image<float>& probabilities = scene.probabilities;
  scene.given.assign(probabilities.height(), probabilities.width());
  parallel_rows(probabilities.height(), probabilities.width(), [&](int y) {
    for (int x = 0; x < probabilities.width(); ++x) {
      const int label = largest_of(&probabilities(y, x), scene.labels());
      scene.given(y, x) = static_cast<std::int16_t>(probabilities(y, x, label) > 0 ? label : -1);
    }
  });
  Image<std::int16_t> spread = scene.given;
  spread_labels(scene.space, scene.guide, spread);
  // A window of a large image may hold no label at all.
  const int commonest = largest_of(scene.shares.data(), scene.labels());
  std::vector<int> counts(scene.labels());
  for (std::size_t i = 0; i < spread.elements().size(); ++i) {
    const int label = spread.elements()[i] < 0 ? commonest : spread.elements()[i];
    if (scene.given.elements()[i] < 0) probabilities.elements()[i * counts.size() + label] = 1;
    ++counts[label];
  }
  for (std::size_t label = 0; is_whole && label < counts.size(); ++label) {
    scene.shares[label] = static_cast<float>(counts[label]) / static_cast<float>(spread.elements().size());
  }
}

}  // namespace

Input::Input(Job& job, const ImageView& scores, GuideReader guide, const ImageView& depth,
             const LabelInputOptions& options)
    : seed_(job.seed()),
      device_(job.device()),
      guide_(std::move(guide)),
      scores_(job, scores, guide_.view(), options),
      spacing_(relative_spacing(grid(), options.spacing)) {
  if (depth.given()) depth_ = DepthGuide(job, blank_scene(grid()).space, depth, guide_.view(), options.kind);
}

Scene Input::blank_scene(const PointGrid& grid) const {
  Scene scene = {.space = {gauss::Tiling(grid), spacing_},
                 .seed = seed_,
                 .device = device_,
                 .shares = scores_.shares(),
                 .scribbles = scores_.scribbles()};
  for (const int contender : scores_.contenders()) scene.classes.push_back(scores_.classes()[contender]);
  return scene;
}

Scene Input::read(const Box& box) const {
  Scene scene = blank_scene(box.grid());
  scene.corner = box.first;
  scene.probabilities = scores_.read(box);
  scene.guide = guide_.read(box);
  scene.depth = depth_.part(grid(), box);
  if (scores_.any_ignored() || scene.scribbles) label_ignored_pixels(scene, box == Box::whole(grid()));
  return scene;
}

}  // namespace mendfield::labels
