#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "core/parallel.h"
#include "depth/generated_scene.h"
#include "depth/training_task.h"
#include "experts/gated_gradient.h"
#include "experts/optimiser.h"
#include "experts/training_loop.h"
#include "mendfield/gated.h"

namespace mendfield {
namespace {

using experts::GatedField;

/// Four stages that look ever closer, then the error gate.
constexpr std::array<linear::Offset, 5> kArms = {{{0, 3}, {2, 2}, {0, 2}, {1, 1}, {0, 4}}};
constexpr linear::SolveLimits kTrainingLimits{.iterations = 6, .relative = 0.02};
/// The error gate learns in this last share of the steps, when the errors have nearly settled.
constexpr double kErrorGateShare = 0.2;
/// A crop's gradient is cut to this many times the batch's median length.
constexpr float kLongestGradient = 4;

class GatedTrainer : public experts::Trainer {
 public:
  GatedTrainer(std::span<const Example> examples, const GatedTrainingOptions& options, float rate)
      : options_(options),
        rate_(rate),
        random_(options.run.seed),
        scenes_(examples),
        field_(options.start ? options.start->contents().decoded<GatedField>()
                             : GatedField::untrained({kArms.begin(), kArms.end()}, random_.fork(-1))),
        workers_(thread_count()),
        crop_gradients_(options.batch),
        losses_(options.batch) {
    for (int gate = 0; gate < field_.gates(); ++gate) {
      for (const experts::GateMatrix& matrix : experts::kGateMatrices) {
        optimisers_.emplace_back(fmt::format("gate{}.{}", gate, matrix.name), matrix.inputs + 1,
                                 experts::kWidth, true);
      }
    }
  }

  double step(int number) override {
    const bool with_error_gate = options_.start || number >= (1 - kErrorGateShare) * options_.steps - 1;
    parallel_for(options_.batch, [&](int i) {
      Worker& worker = workers_[thread_index()];
      with_threads(1,
                   [&] { learn_crop(worker, std::int64_t{number} * options_.batch + i, with_error_gate); });
    });
    const std::vector<float> gradient = sum_clipped_gradients();
    const float rate = rate_ * experts::rate_schedule(number, options_.steps);
    auto optimiser = optimisers_.begin();
    for (int gate = 0; gate < (with_error_gate ? field_.gates() : field_.stages()); ++gate) {
      for (const experts::GateMatrix& matrix : experts::kGateMatrices) {
        const std::ptrdiff_t first = GatedField::first_parameter(gate) + matrix.first;
        const int count = matrix.end() - matrix.first;
        (optimiser++)
            ->step(std::span(gradient).subspan(first, count), rate,
                   std::span(field_.parameters).subspan(first, count));
      }
    }
    return std::reduce(losses_.begin(), losses_.end()) / options_.batch;
  }

  void store_model(ModelContents& contents) const override { field_.store(contents); }

  void store_state(ModelContents& checkpoint) const override {
    for (const experts::Optimiser& optimiser : optimisers_) optimiser.store(checkpoint);
  }

  void restore(const ModelContents& checkpoint) override {
    GatedField stored = GatedField::from(checkpoint);
    require(stored.arms == field_.arms, "its gates differ from this run's");
    field_ = std::move(stored);
    for (experts::Optimiser& optimiser : optimisers_) optimiser.restore(checkpoint);
  }

 private:
  struct Worker {
    depth::Crop crop;
    linear::Measurements measured;
    experts::GatedGradient gradient;
  };

  void learn_crop(Worker& worker, std::int64_t number, bool with_error_gate) {
    Random random = random_.fork(number);
    const depth::Task task = depth::task_of(number);
    depth::Crop& crop = worker.crop;
    if (random.uniform() < options_.generated) {
      generate_crop(random, scenes_, crop);
    } else {
      scenes_.draw(random, task != depth::Task::coarse, crop);
    }
    pose_task(task, random, crop, worker.measured);
    std::vector<float>& gradient = crop_gradients_[number % options_.batch];
    gradient.assign(field_.parameters.size(), 0);
    losses_[number % options_.batch] =
        worker.gradient
            .add(field_, {worker.measured, Photo::of_levels(crop.colour), crop.metric},
                 {crop.levels, crop.cost}, {kTrainingLimits, with_error_gate}, gradient.data())
            .estimate;
  }

  /// Only the stages' part is clipped: cutting the error gate's large gradients would make it overconfident.
  [[nodiscard]] std::vector<float> sum_clipped_gradients() const {
    const std::ptrdiff_t clipped = GatedField::first_parameter(field_.stages());
    std::vector<float> lengths;
    for (const auto& gradient : crop_gradients_) {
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
      for (std::ptrdiff_t k = 0; k < std::ssize(sum); ++k)
        sum[k] += (k < clipped ? share : 1) * crop_gradients_[i][k];
    }
    return sum;
  }

  const GatedTrainingOptions& options_;
  float rate_;
  Random random_;
  depth::TrainingScenes scenes_;
  GatedField field_;
  std::vector<experts::Optimiser> optimisers_;
  std::deque<Worker> workers_;
  std::vector<std::vector<float>> crop_gradients_;
  std::vector<double> losses_;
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

  const experts::TrainingPlan plan{GatedField::kKind,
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
