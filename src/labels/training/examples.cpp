#include "labels/training/examples.h"

#include <cmath>

#include "compute/parallel.h"

namespace mendfield::labels {
namespace {

/// Beside scores that are no label map, the ignore label is the truth's alone.
LabelInputOptions options_of_scores(const LabelExample& example) {
  LabelInputOptions options = example.input;
  if (scores_are_of(example.scores.type, options) != ScoresAre::labels) options.ignore.reset();
  return options;
}

}  // namespace

ReadExample::ReadExample(Job& job, const LabelExample& example)
    : input(job, example.scores, example.color, example.depth, options_of_scores(example)),
      truth("the truth", example.truth, example.input.ignore),
      weight(example.weight) {
  const PointGrid& grid = input.grid();
  require(example.truth.height == grid.rows() && example.truth.width == grid.width,
          "the truth is {}x{} pixels, but the result is {}x{}", example.truth.width, example.truth.height,
          grid.width, grid.rows());
  require(!truth.classes().empty(), "every pixel of the truth is the ignore label");
  require(weight > 0 && std::isfinite(weight), "its weight is {}, and must be positive and finite", weight);
  given = overlaps_under(LabelModel::identity());
}

evaluate::Overlaps ReadExample::overlaps_under(const LabelModel& model) const {
  const Image<std::int32_t> labels =
      Refiner(input, model, {kTrainedIterations}).run([](int /*done*/) {}).labels;
  evaluate::Overlaps overlaps;
  std::vector<std::int16_t> wanted(labels.width());
  for (int y = 0; y < labels.height(); ++y) {
    truth.read(y, 0, wanted);
    for (int x = 0, end = 0; x < labels.width(); x = end) {
      while (end < labels.width() && wanted[end] == wanted[x] && labels(y, end) == labels(y, x)) ++end;
      if (wanted[x] >= 0) overlaps.add(labels(y, x), truth.classes()[wanted[x]], end - x);
    }
  }
  return overlaps;
}

double pooled_iou(std::span<const evaluate::Overlaps> overlaps) {
  evaluate::Overlaps all;
  for (const evaluate::Overlaps& part : overlaps) all += part;
  return all.mean_iou(evaluate::Overlaps::Classes::of_truth);
}

std::vector<evaluate::Overlaps> Judge::overlaps(const Examples& examples, const LabelSettings& settings) {
  auto& known = known_[setting_values(settings)];
  LabelModel model = model_;
  model.settings = settings;
  std::vector<evaluate::Overlaps> each(examples.size());
  parallel_for(static_cast<int>(examples.size()), [&](int i) {
    const auto found = known.find(examples[i]);
    each[i] = found != known.end() ? found->second : examples[i]->overlaps_under(model);
  });
  for (std::size_t i = 0; i < examples.size(); ++i) known[examples[i]] = each[i];
  return each;
}

}  // namespace mendfield::labels
