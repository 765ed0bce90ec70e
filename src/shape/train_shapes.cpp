#include <fmt/ranges.h>

#include <algorithm>

#include "compute/job.h"
#include "compute/parallel.h"
#include "crf/classes.h"
#include "mendfield/shape.h"
#include "shape/network_training.h"
#include "shape/shape_model.h"
#include "shape/training_holes.h"

namespace mendfield {

using namespace shape;  // NOLINT(google-build-using-namespace)

namespace {

MaskSet read_training_masks(std::span<const ImageView> views, std::vector<std::int32_t>& classes) {
  // A model keeps its masks.
  constexpr std::int64_t kMostPixels = std::int64_t{1} << 29;
  require(!views.empty(), "there are no masks to train on");
  std::int64_t pixels = 0;
  for (const ImageView& view : views) pixels += view.pixel_count();
  require(pixels <= kMostPixels, "the masks have {} pixels in all, and the limit is {}", pixels, kMostPixels);
  for (std::size_t i = 0; i < views.size(); ++i) {
    crf::collect_classes(fmt::format("mask {}", i), views[i], {}, kMaxShapeClasses, classes);
  }
  require(classes.size() >= 2, "every pixel of the masks is {}, and training needs two classes or more",
          classes[0]);
  std::vector<Canvas> masks;
  for (const ImageView& view : views) masks.push_back(crf::number_classes(view, classes, kUnknown));
  return {std::move(masks), static_cast<int>(classes.size())};
}

/// A general model needs only enough masks for the paper's dictionary.
MaskSet first_masks(const MaskSet& masks) {
  constexpr std::size_t kKeptPixels = 1 << 18;
  std::vector<Canvas> kept;
  std::size_t pixels = 0;
  for (const Canvas& mask : masks.masks()) {
    pixels += mask.elements().size();
    if (pixels > kKeptPixels && !kept.empty()) break;
    kept.push_back(mask);
  }
  return {std::move(kept), masks.class_count()};
}

/// The network is judged on masks that it never saw, if there are enough to spare some.
struct Split {
  std::vector<int> training;
  std::vector<int> validation;

  explicit Split(int count) {
    for (int mask = 0; mask < count; ++mask) (mask % 10 == 4 ? validation : training).push_back(mask);
    if (validation.empty()) validation = training;
  }
};

std::vector<VotesWithTruth> vote_on_holes(const Job& job, const MaskSet& masks, const HoleNetwork& network,
                                          std::span<const int> among, int count) {
  constexpr int kHolesPerReport = 16;
  const Exemplars exemplars(masks);
  const Random random = Random(job.seed()).fork(~std::uint64_t{0});
  std::vector<VotesWithTruth> holes(count);
  for (int first = 0; first < count; first += kHolesPerReport) {
    job.report("weighing votes", first, count);
    parallel_for(std::min(kHolesPerReport, count - first), [&](int i) {
      const TrainingCrop crop = draw_plain_crop(masks, among, random.fork(first + i));
      const auto pixels = unknown_pixels(crop.canvas);
      auto& [votes, truth] = holes[first + i];
      votes = collect_votes(network, exemplars, masks, Hole(crop.canvas, pixels), crop.centre);
      for (const auto [y, x] : pixels) truth.push_back(crop.truth(y, x));
    });
  }
  return holes;
}

}  // namespace

TrainingResult train_shapes(std::span<const ImageView> masks, const ShapeTrainingOptions& options) {
  constexpr int kMostHoles = 10000;
  require(options.steps.value_or(1) >= 1, "steps is {}, and must be positive", options.steps.value_or(1));
  require(options.holes >= 1 && options.holes <= kMostHoles, "holes is {}, and must be in 1 to {}",
          options.holes, kMostHoles);
  const auto contents = std::make_shared<ModelContents>("shapes");
  TrainingResult result{Model(contents), {}};
  Job::run(options.run, result.summary, [&](Job& job) {
    std::vector<std::int32_t> classes;
    const MaskSet set = read_training_masks(masks, classes);
    require(!options.general || classes.size() == 2,
            "the masks have {} classes, and a general model learns from masks of two", classes.size());
    const Split split(static_cast<int>(masks.size()));
    const int steps =
        options.steps.value_or(std::clamp(static_cast<int>(set.pixel_count() / 100), 200, 14000));
    NetworkTrainer trainer(set, split.training, steps, job.seed());
    learn::run_steps(
        trainer, {.kind = "shapes", .steps = steps, .settings = {}, .checkpoint = {}, .timed_as = "network"},
        job);
    const HoleNetwork& network = trainer.network();

    const auto holes = vote_on_holes(job, set, network, split.validation, options.holes);
    const VoteWeights weights = options.general ? kNetworkAlone : fit_vote_weights(holes);
    job.lap("weights");

    const std::optional<MaskSet> few = options.general ? std::optional(first_masks(set)) : std::nullopt;
    ShapeModel::store(*contents, classes, few ? *few : set, network, weights);
    contents->settings = {{"classes", fmt::to_string(fmt::join(classes, " "))},
                          {"masks", fmt::to_string(masks.size())},
                          {"steps", fmt::to_string(steps)},
                          {"holes", fmt::to_string(options.holes)},
                          {"seed", fmt::to_string(job.seed())}};
    if (options.general) contents->settings["general"] = "true";
    // Building both indices now spares the first completion the wait.
    const ShapeModel& model = ShapeModel::of(result.model, "training");
    job.set_figure("exemplars", model.exemplars().size());
    job.set_figure("distinct_patches", model.dictionary(PotentialOptions().query_size).size());
    job.lap("indices");

    job.set_figure("network_accuracy", accuracy_of_votes(holes, kNetworkAlone));
    job.set_figure("accuracy", accuracy_of_votes(holes, weights));
    job.assume("Outside a mask lies class {}, the commonest on the masks' borders.",
               classes[set.background()]);
    if (split.validation == split.training)
      job.assume("No mask could be left out, so the accuracies are too high.");
  });
  return result;
}

}  // namespace mendfield
