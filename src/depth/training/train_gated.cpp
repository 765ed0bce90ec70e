#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "compute/parallel.h"
#include "depth/training/generated_scene.h"
#include "depth/training/training_task.h"
#include "gated/gated_gradient.h"
#include "learn/optimiser.h"
#include "learn/training_loop.h"
#include "mendfield/gated.h"

namespace mendfield {
namespace {

using gated::GatedField;

/// Four stages that look ever closer, then the error gate.
constexpr std::array<linear::Offset, 5> kArms = {{{0, 3}, {2, 2}, {0, 2}, {1, 1}, {0, 4}}};

/// The error gate learns in this last share of the steps, when the errors have nearly settled.
constexpr double kErrorGateShare = 0.3;
/// A crop's gradient is cut to this many times the batch's median length.
constexpr float kLongestGradient = 4;

class GatedTrainer : public learn::Trainer {
 public:
  GatedTrainer(std::span<const Example> examples, const GatedTrainingOptions& options, float rate)
      : options_(options),
        rate_(rate),
        random_(options.run.seed),
        scenes_(examples),
        field_(options.start ? options.start->contents().decoded<GatedField>()
                             : GatedField::untrained({kArms.begin(), kArms.end()}, random_.fork(-1))),
        workers_(thread_count()),
        lessons_(options.batch) {
    // All tasks learn the basics together, and then coarse input gains from gates of its own.
    if (options.start) field_.split();
    arrays_ = field_.arrays();
    for (const GatedField::Array& array : arrays_)
      optimisers_.emplace_back(array.name, array.rows, gated::kWidth, true);
  }

  double step(int number) override {
    const int error_start = options_.start ? 0 : static_cast<int>((1 - kErrorGateShare) * options_.steps);
    parallel_for(options_.batch, [&](int i) {
      Worker& worker = workers_[thread_index()];
      with_threads(
          1, [&] { learn_crop(worker, std::int64_t{number} * options_.batch + i, number >= error_start); });
    });
    const std::vector<float> gradient = sum_clipped_gradients();
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      const GatedField::Array& array = arrays_[i];
      const int start = array.gate == field_.stages() ? error_start : 0;
      if (number < start || std::ranges::count(lessons_, array.set, &Lesson::set) == 0) continue;
      optimisers_[i].step(std::span(gradient).subspan(array.first, array.size()),
                          rate_ * learn::rate_schedule(number - start, options_.steps - start),
                          std::span(field_.parameters).subspan(array.first, array.size()));
    }
    double loss = 0;
    for (const Lesson& lesson : lessons_) loss += lesson.loss / options_.batch;
    return loss;
  }

  void store_model(ModelContents& contents) const override { field_.store(contents); }

  void store_state(ModelContents& checkpoint) const override {
    for (const learn::Optimiser& optimiser : optimisers_) optimiser.store(checkpoint);
  }

  void restore(const ModelContents& checkpoint) override {
    GatedField stored = GatedField::from(checkpoint);
    require(stored.arms == field_.arms && stored.sets() == field_.sets(), "its gates differ from this run's");
    field_ = std::move(stored);
    for (learn::Optimiser& optimiser : optimisers_) optimiser.restore(checkpoint);
  }

 private:
  struct Worker {
    depth::Crop crop;
    linear::Measurements measured;
    gated::GatedGradient gradient;
  };

  /// What one crop gave.
  struct Lesson {
    int set = 0;
    std::vector<float> gradient;
    double loss = 0;
  };

  void learn_crop(Worker& worker, std::int64_t number, bool with_error_gate) {
    Random random = random_.fork(number);
    // Each set of gates gets half of the crops.
    const depth::Task task =
        field_.sets() == 2 && number % 3 == 0 ? depth::Task::coarse : depth::task_of(number);
    depth::Crop& crop = worker.crop;
    if (random.uniform() < options_.generated) {
      generate_crop(random, scenes_, crop);
    } else {
      scenes_.draw(random, task != depth::Task::coarse, crop);
    }
    pose_task(task, random, crop, worker.measured);
    // The gradient's solves start from zero, so training takes one more iteration.
    const linear::SolveLimits limits{gated::stage_limits(worker.measured).iterations + 1, 0.02};
    Lesson& lesson = lessons_[number % options_.batch];
    lesson.set = field_.set_for(worker.measured.is_coarse());
    lesson.gradient.assign(field_.set_size(), 0);
    lesson.loss = worker.gradient
                      .add(field_, {worker.measured, Photo::of_levels(crop.colour), crop.metric},
                           {crop.levels, crop.cost}, {limits, with_error_gate}, lesson.gradient.data())
                      .estimate;
  }

  /// Only the stages' part is clipped: cutting the error gate's large gradients would make it overconfident.
  [[nodiscard]] std::vector<float> sum_clipped_gradients() const {
    const std::ptrdiff_t clipped = GatedField::first_parameter(field_.stages());
    std::vector<float> lengths;
    for (const auto& [set, gradient, loss] : lessons_) {
      const float length = std::sqrt(
          std::transform_reduce(gradient.begin(), gradient.begin() + clipped, gradient.begin(), 1e-20F));
      lengths.push_back(std::isfinite(length) ? length : INFINITY);
    }
    std::vector<float> sorted = lengths;
    std::ranges::sort(sorted);
    std::vector<float> sum(field_.parameters.size());
    for (int i = 0; i < options_.batch; ++i) {
      if (std::isinf(lengths[i])) continue;
      const float share = std::min(1.0F, kLongestGradient * sorted[sorted.size() / 2] / lengths[i]);
      float* own = &sum[lessons_[i].set * field_.set_size()];
      for (std::ptrdiff_t k = 0; k < field_.set_size(); ++k)
        own[k] += (k < clipped ? share : 1) * lessons_[i].gradient[k];
    }
    return sum;
  }

  const GatedTrainingOptions& options_;
  float rate_;
  Random random_;
  depth::TrainingScenes scenes_;
  GatedField field_;
  std::vector<GatedField::Array> arrays_;
  std::vector<learn::Optimiser> optimisers_;
  std::deque<Worker> workers_;
  std::vector<Lesson> lessons_;
};

}  // namespace

TrainingResult train_gated(std::span<const Example> examples, const GatedTrainingOptions& options) {
  const double rate = options.learning_rate.value_or(options.start ? 0.0005 : 0.004);
  require(rate > 0 && rate <= 1, "learning_rate is {}, and must be above 0 and at most 1", rate);
  require(options.batch > 0 && options.batch <= 4096, "batch is {}, and must be from 1 to 4096",
          options.batch);
  require(options.generated >= 0 && options.generated <= 1,
          "generated is {}, and must be a share from 0 to 1", options.generated);
  require(!examples.empty() || options.generated == 1, "there is no example to train on");
  if (options.start) options.start->contents().require_kind(GatedField::kKind, "adapting a gated model");

  const learn::TrainingPlan plan{GatedField::kKind,
                                 options.steps,
                                 {{"batch", fmt::to_string(options.batch)},
                                  {"learning_rate", fmt::to_string(rate)},
                                  {"generated", fmt::to_string(options.generated)},
                                  {"examples", fmt::to_string(examples.size())},
                                  {"start", options.start ? "model" : "scratch"}},
                                 options.checkpoint};
  return run_training(plan, options.run, [&] {
    return std::make_unique<GatedTrainer>(examples, options, static_cast<float>(rate));
  });
}

}  // namespace mendfield
