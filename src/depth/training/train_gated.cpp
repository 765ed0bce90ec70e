#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <numeric>

#include "compute/gpu.h"
#include "compute/parallel.h"
#include "depth/default_model.h"
#include "depth/training/batch.h"
#include "learn/optimiser.h"
#include "learn/training_loop.h"
#include "mendfield/gated.h"

namespace mendfield {
namespace {

using depth::Batch;
using gated::GatedField;

/// Larger matrices would take SOAP longer than their gradients take.
constexpr int kMostRowsForSoap = 128;

GatedField starting_field(const GatedTrainingOptions& options) {
  const Random random = Random(options.run.seed).fork(-1);
  if (options.start) {
    const auto& start = options.start->contents().decoded<GatedField>();
    return options.description.empty()
               ? start
               : GatedField::regrown(gated::Description::parse(options.description), start, random);
  }
  return GatedField::untrained(
      options.description.empty()
          ? load_model(depth::kDefaultModel).contents().decoded<GatedField>().description
          : gated::Description::parse(options.description),
      random);
}

/// Each pipeline gets one, and those for pixels also get that of guided ones that the model lacks. A model
/// that is adapted keeps its stages for a kind of values that no example has.
std::vector<gated::Input> usual_turns(const gated::Description& model, std::span<const Example> examples,
                                      bool adapts) {
  std::vector<gated::Input> turns;
  for (gated::Input input : gated::kInputs) {
    if (input == gated::Input::guided && !model.has(input)) input = gated::Input::pixels;
    const std::optional<DepthKind> kind = depth::kind_for(model, input);
    const bool is_kept =
        adapts && kind && !examples.empty() && std::ranges::count(examples, *kind, &Example::kind) == 0;
    if (model.has(input) && !is_kept) turns.push_back(input);
  }
  return turns;
}

std::vector<gated::Input> named_turns(const gated::Description& model, std::span<const std::string> names) {
  std::vector<gated::Input> turns;
  for (const std::string& name : names) {
    const auto* found = std::ranges::find(gated::kInputNames, name);
    require(found != gated::kInputNames.end(), "turns has '{}', and may have {}", name,
            fmt::join(gated::kInputNames, ", "));
    turns.push_back(gated::kInputs.at(found - gated::kInputNames.begin()));
    require(model.has(turns.back()), "turns has '{}', and the model has no such stages", name);
  }
  return turns;
}

/// A few crops have gradients of twenty times the usual length, and would drown what the others teach.
void sum_clipped(std::span<const std::vector<float>> gradients, std::vector<float>& sum) {
  constexpr float kLongestPerMedian = 1.7F;
  std::vector<float> lengths;
  for (const std::vector<float>& own : gradients) {
    const float length = std::sqrt(std::transform_reduce(own.begin(), own.end(), own.begin(), 1e-20F));
    lengths.push_back(std::isfinite(length) ? length : INFINITY);
  }
  std::vector<float> sorted = lengths;
  std::ranges::sort(sorted);
  sum.assign(gradients.front().size(), 0);
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    if (std::isinf(lengths[i])) continue;
    const float share = std::min(1.0F, kLongestPerMedian * sorted[sorted.size() / 2] / lengths[i]);
    std::ranges::transform(sum, gradients[i], sum.begin(),
                           [&](float all, float own) { return all + share * own; });
  }
}

/// The examples that are learned from, or those that are left out: an even spread of `share` of them. If none
/// can be spared, both are all.
std::vector<depth::TrainingScene> read_scenes(std::span<const Example> examples, double share,
                                              bool left_out) {
  const auto count = std::ssize(examples);
  const auto spared =
      std::min(static_cast<std::ptrdiff_t>(std::ceil(share * static_cast<double>(count))), count - 1);
  std::vector<depth::TrainingScene> scenes;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const bool is_spared = (i + 1) * spared / count > i * spared / count;
    if (spared == 0 || is_spared == left_out) scenes.push_back(depth::TrainingScene::of(examples[i], i + 1));
  }
  return scenes;
}

class GatedTrainer : public learn::Trainer {
 public:
  GatedTrainer(std::span<const Example> examples, const GatedTrainingOptions& options, float rate)
      : examples_(examples),
        options_(options),
        rate_(rate),
        random_(options.run.seed),
        bank_(read_scenes(examples, options.validation, false)),
        left_out_(read_scenes(examples, options.validation, true)),
        workers_(thread_count()) {
    set_field(starting_field(options));
    // Each generated scene serves some dozens of crops.
    const double generated_crops = options.generated * options.steps * options.batch;
    const int size = options.crop_size * 3 / 2;
    if (generated_crops > 0) {
      bank_.add_generated(static_cast<int>(std::min(generated_crops / 60 + 2, 5000.0)), size,
                          static_cast<float>(options.generated), random_.fork(-2));
    }
    if (examples.empty()) left_out_.add_generated(4, size, 1, random_.fork(-3));
  }

  double step(int number) override {
    loaded_.load(field_, options_.run.device, true);
    const bool in_one_batch = on_gpu() && field_.description.solver->takes_batches;
    const double loss = in_one_batch ? gradient_of_batch(number) : gradient_crop_by_crop(number);
    const float rate = rate_ * learn::rate_schedule(number, options_.steps);
    parallel_for(static_cast<int>(matrices_.size()), [&](int i) {
      const GatedField::Matrix& matrix = matrices_[i];
      const auto gradient = std::span(gradient_).subspan(matrix.first, matrix.size());
      if (matrix.input != input_of(number) || !std::isfinite(std::reduce(gradient.begin(), gradient.end())))
        return;
      const auto weights = std::span(field_.weights).subspan(matrix.first, matrix.size());
      const bool by_muon = matrix.rows > kMostRowsForSoap;
      // Without decay, the noise of a long run would keep growing the weights. An adapted model is left
      // alone.
      const float decay = options_.start && options_.description.empty() ? 0 : by_muon ? 0.15F : 0.03F;
      for (float& weight : weights) weight *= 1 - decay * rate;
      // This gives Muon's steps about the size of SOAP's.
      optimisers_[i].step(gradient, by_muon ? 0.2F * std::sqrt(static_cast<float>(matrix.rows)) * rate : rate,
                          weights);
    });
    return loss;
  }

  /// The geometric mean over fixed crops of each one's mean error, in levels.
  std::optional<double> validate() override {
    const int count =
        static_cast<int>(std::clamp<std::int64_t>(std::int64_t{options_.steps} * options_.batch / 4, 6, 300));
    loaded_.load(field_, options_.run.device);
    std::vector<double> logs(count);
    for_crops(count, [&](Worker& worker, int i) {
      const Random random = random_.fork(-4).fork(i);
      worker.batch.draw(left_out_, field_.description,
                        Batch::Form::draw(options_.crop_size, field_.description, input_of(i), random), 1,
                        random);
      worker.executor.prepare(loaded_, worker.batch.frames(), {});
      worker.executor.run();
      worker.executor.score(worker.batch.truth());
      gated::CropLoss loss;
      worker.executor.read_losses({&loss, 1});
      logs[i] = std::log(loss.mean_error + 0.01);
    });
    return std::exp(std::reduce(logs.begin(), logs.end()) / count);
  }

  void store_model(ModelContents& contents) const override { field_.store(contents); }

  void store_state(ModelContents& checkpoint) const override {
    for (const learn::Optimiser& optimiser : optimisers_) optimiser.store(checkpoint);
  }

  void restore(const ModelContents& checkpoint) override {
    set_field(GatedField::from(checkpoint));
    // In format 1, gates that coarse input shared had no state of their own.
    for (learn::Optimiser& optimiser : optimisers_) {
      if (optimiser.is_in(checkpoint)) optimiser.restore(checkpoint);
    }
  }

 private:
  struct Worker {
    Batch batch;
    gated::Executor executor;
    DeviceBuffer<float> gradient;
  };

  [[nodiscard]] gated::Input input_of(int step) const { return turns_[step % turns_.size()]; }
  [[nodiscard]] bool on_gpu() const { return options_.run.device != Device::cpu; }

  void set_field(GatedField field) {
    field_ = std::move(field);
    matrices_ = field_.matrices();
    turns_ = options_.turns.empty() ? usual_turns(field_.description, examples_, options_.start.has_value())
                                    : named_turns(field_.description, options_.turns);
    optimisers_.clear();
    for (const GatedField::Matrix& matrix : matrices_) {
      optimisers_.emplace_back(matrix.name, matrix.rows, matrix.columns,
                               matrix.rows > kMostRowsForSoap ? learn::Rule::muon : learn::Rule::soap);
    }
  }

  void for_crops(int count, FunctionRef<void(Worker&, int)> body) {
    finish(options_.run.device);
    const std::optional<int> home = on_gpu() ? std::optional(gpu::current_index()) : std::nullopt;
    parallel_for(count, [&](int i) {
      // One crop cannot keep a GPU busy, so each thread queues its own. This handle is cudaStreamPerThread.
      std::optional<gpu::StreamScope> stream;
      if (on_gpu()) stream.emplace(std::bit_cast<void*>(std::uintptr_t{2}), home);
      Worker& worker = workers_[thread_index()];
      with_threads(1, [&] { body(worker, i); });
    });
  }

  void draw(int step, int first, int count, Batch& batch) const {
    const Random random = random_.fork(step);
    batch.draw(bank_, field_.description,
               Batch::Form::draw(options_.crop_size, field_.description, input_of(step), random), count,
               random, first);
  }

  void queue_gradient(const Batch& batch, Worker& worker) const {
    worker.executor.prepare(loaded_, batch.frames(), {.uncertainty = true, .training = true});
    worker.executor.run();
    worker.executor.score(batch.truth(),
                          worker.gradient.zeroed(loaded_.device(), field_.weights.size() + kMaxLanes));
  }

  [[nodiscard]] static double mean_loss(std::span<const gated::CropLoss> losses) {
    double sum = 0;
    for (const gated::CropLoss& crop : losses) sum += crop.loss;
    return sum / static_cast<double>(losses.size());
  }

  /// The CPU draws the next batch while the GPU works on this one.
  double gradient_of_batch(int number) {
    Worker& worker = workers_[0];
    if (drawn_step_ != number) draw(number, 0, options_.batch, next_batch_);
    std::swap(worker.batch, next_batch_);
    std::vector<gated::CropLoss> losses(options_.batch);
    gradient_.resize(field_.weights.size());
    queue_gradient(worker.batch, worker);
    draw(drawn_step_ = number + 1, 0, options_.batch, next_batch_);
    worker.executor.read_losses(losses);
    worker.gradient.download(gradient_);
    return mean_loss(losses);
  }

  /// One crop's planes fit a core's cache. The crops are summed in their order, whatever the threads.
  double gradient_crop_by_crop(int number) {
    std::vector<gated::CropLoss> losses(options_.batch);
    crop_gradients_.resize(options_.batch);
    for_crops(options_.batch, [&](Worker& worker, int i) {
      draw(number, i, 1, worker.batch);
      queue_gradient(worker.batch, worker);
      worker.executor.read_losses({&losses[i], 1});
      crop_gradients_[i].resize(field_.weights.size());
      worker.gradient.download(crop_gradients_[i]);
    });
    sum_clipped(crop_gradients_, gradient_);
    return mean_loss(losses);
  }

  std::span<const Example> examples_;
  const GatedTrainingOptions& options_;
  float rate_;
  Random random_;
  depth::SceneBank bank_;
  depth::SceneBank left_out_;
  GatedField field_;
  gated::LoadedField loaded_;
  std::vector<GatedField::Matrix> matrices_;
  std::vector<gated::Input> turns_;
  std::vector<learn::Optimiser> optimisers_;
  std::deque<Worker> workers_;
  Batch next_batch_;
  int drawn_step_ = -1;
  std::vector<std::vector<float>> crop_gradients_;
  std::vector<float> gradient_;
};

}  // namespace

TrainingResult train_gated(std::span<const Example> examples, const GatedTrainingOptions& options) {
  const double rate = options.learning_rate.value_or(options.start ? 0.0005 : 0.004);
  require(rate > 0 && rate <= 1, "learning_rate is {}, and must be above 0 and at most 1", rate);
  require(options.batch > 0 && options.batch <= 4096, "batch is {}, and must be from 1 to 4096",
          options.batch);
  require(options.crop_size >= 32 && options.crop_size <= 512, "crop_size is {}, and must be from 32 to 512",
          options.crop_size);
  require(options.generated >= 0 && options.generated <= 1,
          "generated is {}, and must be a share from 0 to 1", options.generated);
  require(options.validation >= 0 && options.validation < 1,
          "validation is {}, and must be a share from 0 to below 1", options.validation);
  require(!examples.empty() || options.generated == 1, "there is no example to train on");
  if (options.start) options.start->contents().require_kind(GatedField::kKind, "adapting a gated model");

  learn::TrainingPlan plan{
      GatedField::kKind,
      options.steps,
      {{"batch", fmt::to_string(options.batch)},
       {"crop_size", fmt::to_string(options.crop_size)},
       {"learning_rate", fmt::to_string(rate)},
       {"generated", fmt::to_string(options.generated)},
       {"validation", fmt::to_string(options.validation)},
       {"examples", fmt::to_string(examples.size())},
       {"examples_digest", learn::digest_of(examples)},
       {"start", options.start ? "model" : "scratch"},
       {"start_digest", options.start ? learn::digest_of(options.start->to_bytes())
                                      : learn::digest_of(std::as_bytes(std::span(options.description)))}},
      options.checkpoint,
      true};
  if (options.start && !options.description.empty())
    plan.settings["description_digest"] = learn::digest_of(std::as_bytes(std::span(options.description)));
  plan.settings["turns"] = options.turns.empty() ? "all" : fmt::to_string(fmt::join(options.turns, ","));
  // A built-in model names the one that had its name in the last release, so that adapting it can go on.
  if (options.start && options.start->contents().settings.contains("succeeds"))
    plan.also_resumes["start_digest"] = options.start->contents().setting("succeeds");
  TrainingResult result = run_training(plan, options.run, [&] {
    return std::make_unique<GatedTrainer>(examples, options, static_cast<float>(rate));
  });
  if (options.start && options.description.empty() &&
      result.summary.figure("error_after") > result.summary.figure("error_before")) {
    result.model = *options.start;
    result.summary.assumptions.emplace_back(
        "Adapting gained nothing, so the result is the model it started from.");
  }
  if (!examples.empty() && (examples.size() == 1 || options.validation == 0)) {
    result.summary.assumptions.emplace_back(
        "No example was left out, so the errors are those on the examples that were learned.");
  }
  return result;
}

}  // namespace mendfield
