#include "mendfield/mask_training.h"

#include <cmath>

#include "labels/label_model.h"
#include "labels/network/lessons/network_trainer.h"

namespace mendfield {
namespace labels {
namespace {

Source read_source(Job& job, const LabelExample& example) {
  require(example.weight > 0 && std::isfinite(example.weight),
          "its weight is {}, and must be positive and finite", example.weight);
  require_label_array("color", example.color);
  require(example.input.slices == 1 && example.color.channels <= 4 &&
              std::min(example.color.height, example.color.width) > 1,
          "color must be a photo");
  const LabelMap truth("the truth", example.truth, example.input.ignore);
  require(example.truth.height == example.color.height && example.truth.width == example.color.width,
          "the truth is {}x{} pixels, but color is {}x{}", example.truth.width, example.truth.height,
          example.color.width, example.color.height);
  if (!example.scores.given()) return {GuideReader(job, example.color, 1), truth};
  return {Input(job, example.scores, example.color, {}, {.scores_are = example.input.scores_are}), truth};
}

Curriculum read_curriculum(Job& job, std::span<const LabelExample> examples, std::deque<Source>& sources) {
  Curriculum curriculum;
  for (const LabelExample& example : examples) {
    job.report("reading", std::ssize(sources), std::ssize(examples));
    try {
      Summary unused;
      Job::run({1, Device::cpu, job.seed()}, unused,
               [&](Job& quiet) { sources.push_back(read_source(quiet, example)); });
    } catch (const InvalidInput& error) {
      refuse("example {}: {}", sources.size(), error.what());
    }
    const Source& source = sources.back();
    if (!source.subjects().empty())
      (source.has_scores() ? curriculum.scored : curriculum.regions).add(source, example.weight);
  }
  require(curriculum.regions.weight() + curriculum.scored.weight() > 0,
          "no example has a border to learn from");
  return curriculum;
}

}  // namespace
}  // namespace labels

TrainingResult train_masks(std::span<const LabelExample> examples, const MaskTrainingOptions& options) {
  constexpr int kLargestBatch = 1024;
  constexpr float kWeightDecay = 0.04F;
  require(options.batch >= 1 && options.batch <= kLargestBatch, "batch is {}, and must be 1 to {}",
          options.batch, kLargestBatch);
  require(options.learning_rate > 0 && options.learning_rate <= 1,
          "learning_rate is {}, and must be in (0, 1]", options.learning_rate);
  require(options.pasted >= 0 && options.pasted <= 1, "pasted is {}, and must be in [0, 1]", options.pasted);
  const Model start = options.start.value_or(load_model("gated_crf"));
  labels::LabelModel rest = labels::LabelModel::from(start.contents());
  const auto trained = std::exchange(rest.network, {});
  const learn::TrainingPlan plan = {"labels",
                                    options.steps,
                                    {{"steps", std::to_string(options.steps)},
                                     {"seed", std::to_string(options.run.seed)},
                                     {"batch", std::to_string(options.batch)},
                                     {"learning_rate", fmt::format("{}", options.learning_rate)},
                                     {"pasted", fmt::format("{}", options.pasted)},
                                     {"examples", std::to_string(examples.size())}},
                                    options.checkpoint};
  TrainingResult result{Model(nullptr), {}};
  Job::run_anywhere(options.run, result.summary, [&](Job& job) {
    std::deque<labels::Source> sources;
    labels::Curriculum curriculum = labels::read_curriculum(job, examples, sources);
    curriculum.pasted = static_cast<float>(options.pasted);
    labels::NetworkTrainer trainer(
        job,
        trained ? labels::BorderNetwork(*trained)
                : labels::BorderNetwork::untrained(Random(job.seed()).fork(0)),
        curriculum, {options.steps, options.batch, static_cast<float>(options.learning_rate), kWeightDecay},
        [&](ModelContents& contents) { rest.store(contents); });
    result.model = learn::run_steps(trainer, plan, job);
  });
  return result;
}

}  // namespace mendfield
