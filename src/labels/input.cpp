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

/// Sets the problem's `given`, and fills in the probabilities where that is -1.
void label_ignored_pixels(LabelProblem& problem, bool is_whole) {
  Image<float>& probabilities = problem.probabilities;
  problem.given.assign(probabilities.height(), probabilities.width());
  parallel_rows(probabilities.height(), probabilities.width(), [&](int y) {
    for (int x = 0; x < probabilities.width(); ++x) {
      const int label = largest_of(&probabilities(y, x), problem.labels());
      problem.given(y, x) = static_cast<std::int16_t>(probabilities(y, x, label) > 0 ? label : -1);
    }
  });
  Image<std::int16_t> spread = problem.given;
  spread_labels(problem.space, problem.guide, spread);
  // A window of a large image may hold no label at all.
  const int commonest = largest_of(problem.shares.data(), problem.labels());
  std::vector<int> counts(problem.labels());
  for (std::size_t i = 0; i < spread.elements().size(); ++i) {
    const int label = spread.elements()[i] < 0 ? commonest : spread.elements()[i];
    if (problem.given.elements()[i] < 0) probabilities.elements()[i * counts.size() + label] = 1;
    ++counts[label];
  }
  for (std::size_t label = 0; is_whole && label < counts.size(); ++label) {
    problem.shares[label] = static_cast<float>(counts[label]) / static_cast<float>(spread.elements().size());
  }
}

}  // namespace

Input::Input(Job& job, const ImageView& scores, GuideReader guide, const ImageView& depth,
             const LabelInputOptions& options)
    : seed_(job.seed()),
      device_(job.device()),
      guide_(std::move(guide)),
      scores_(job, scores, guide_.view(), with_padding(job, scores, guide_, options)),
      spacing_(relative_spacing(grid(), options.spacing)) {
  if (depth.given())
    depth_ = DepthGuide(job, blank_problem(grid()).space, depth, guide_.view(), options.kind);
}

LabelProblem Input::blank_problem(const PointGrid& grid) const {
  LabelProblem problem = {.space = {gauss::Tiling(grid), spacing_},
                          .seed = seed_,
                          .device = device_,
                          .shares = scores_.shares(),
                          .scribbles = scores_.scribbles()};
  for (const int contender : scores_.contenders()) problem.classes.push_back(scores_.classes()[contender]);
  return problem;
}

LabelProblem Input::read(const GridBox& box) const {
  LabelProblem problem = blank_problem(box.grid());
  problem.corner = box.first;
  problem.probabilities = scores_.read(box);
  problem.guide = guide_.read(box);
  problem.depth = depth_.part(grid(), box);
  if (scores_.any_ignored() || problem.scribbles)
    label_ignored_pixels(problem, box == GridBox::whole(grid()));
  return problem;
}

}  // namespace mendfield::labels
