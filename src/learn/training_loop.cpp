#include "learn/training_loop.h"

#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "core/elements.h"
#include "core/file.h"
#include "mendfield/limits.h"

namespace mendfield::learn {
namespace {

constexpr const char* kStepsDone = "checkpoint.steps_done";

std::shared_ptr<ModelContents> contents_of(const Trainer& trainer, const TrainingPlan& plan) {
  auto contents = std::make_shared<ModelContents>(plan.kind);
  contents->settings = plan.settings;
  trainer.store_model(*contents);
  return contents;
}

void save_checkpoint(const Trainer& trainer, const TrainingPlan& plan, int steps_done) {
  if (plan.checkpoint.path.empty()) return;
  const auto contents = contents_of(trainer, plan);
  trainer.store_state(*contents);
  contents->put<int>(kStepsDone, {1}, {&steps_done, 1});
  Model(contents).save(plan.checkpoint.path);
}

/// Returns the steps already done.
int resume(Trainer& trainer, const TrainingPlan& plan) try {
  std::error_code ignored;
  if (plan.checkpoint.path.empty() || !exists(plan.checkpoint.path, ignored)) return 0;
  const Model model = Model::from_bytes(read_file(plan.checkpoint.path, kMaxModelBytes));
  const ModelContents& checkpoint = model.contents();
  checkpoint.require_kind(plan.kind, "this training");
  require(checkpoint.tensors.contains(kStepsDone), "it is a finished model, not a checkpoint");
  for (const auto& [name, value] : plan.settings) {
    // Checkpoints of format 1 lack some settings.
    if (!checkpoint.settings.contains(name)) continue;
    if (plan.also_resumes.contains(name) && checkpoint.setting(name) == plan.also_resumes.at(name)) continue;
    require(checkpoint.setting(name) == value, "it was made with {} {}, and this run has {}", name,
            checkpoint.setting(name), value);
  }
  trainer.restore(checkpoint);
  const int steps_done = checkpoint.get<int>(kStepsDone, {1})[0];
  require(steps_done >= 0 && steps_done <= plan.steps, "it is damaged: it claims {} steps", steps_done);
  return steps_done;
} catch (const InvalidInput& error) {
  refuse("cannot resume from {}: {}", plan.checkpoint.path.string(), error.what());
}

}  // namespace

Model run_steps(Trainer& trainer, const TrainingPlan& plan, Job& job) {
  require(plan.steps > 0, "steps is {}, and must be positive", plan.steps);
  require(plan.checkpoint.every > 0, "the steps between checkpoints are {}, and must be positive",
          plan.checkpoint.every);
  const std::optional<double> error_before = trainer.validate();
  const int first = resume(trainer, plan);
  if (first > 0) job.assume("Training resumed from the checkpoint at step {}.", first);
  job.lap("setup");

  const int first_counted = std::max(first, plan.steps - (plan.steps + 9) / 10);
  double late_loss = 0;
  for (int step = first; step < plan.steps; ++step) {
    try {
      job.report("training", step, plan.steps);
    } catch (const Cancelled&) {
      save_checkpoint(trainer, plan, step);
      throw;
    }
    const double loss = trainer.step(step);
    if (!std::isfinite(loss))
      throw Error(fmt::format("training diverged at step {}; lower the learning rate", step));
    if (step >= first_counted) late_loss += loss / (plan.steps - first_counted);
    if ((step + 1) % plan.checkpoint.every == 0 || step + 1 == plan.steps)
      save_checkpoint(trainer, plan, step + 1);
  }
  job.report("training", plan.steps, plan.steps);
  job.lap(plan.timed_as);
  if (first < plan.steps) job.set_figure("loss", late_loss);
  if (const auto error = trainer.validate(); error && error_before) {
    job.set_figure("error_before", *error_before);
    job.set_figure("error_after", *error);
    if (*error > *error_before) {
      job.assume("The trained model is worse than its start: the error grew from {:.4g} to {:.4g}.",
                 *error_before, *error);
    }
  }
  job.stop(StopReason::completed, plan.steps);
  return Model(contents_of(trainer, plan));
}

std::string digest_of(std::span<const std::byte> bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a.
  for (const std::byte byte : bytes) hash = (hash ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

std::string digest_of(std::span<const Example> examples) {
  std::vector<std::string> parts(examples.size());
  parallel_for(static_cast<int>(examples.size()), [&](int i) {
    require(examples[i].kind != DepthKind::height, "kind is height, which has no model to train");
    parts[i] = examples[i].kind == DepthKind::depth ? "depth" : "disparity";
    for (const ImageView& view :
         {examples[i].color, examples[i].depth, examples[i].truth, examples[i].prior}) {
      if (view.given()) require_image("an example", view);
      for (int channel = 0; view.given() && channel < view.channels; ++channel) {
        parts[i] += digest_of(std::as_bytes(read_channel<float>(view, channel).elements()));
      }
    }
  });
  const std::string all = std::accumulate(parts.begin(), parts.end(), std::string());
  return digest_of(std::as_bytes(std::span(all)));
}

TrainingResult run_training(TrainingPlan plan, const RunOptions& run,
                            FunctionRef<std::unique_ptr<Trainer>()> make_trainer) {
  plan.settings["steps"] = std::to_string(plan.steps);
  plan.settings["seed"] = std::to_string(run.seed);
  TrainingResult result{Model(nullptr), {}};
  const auto work = [&](Job& job) { result.model = run_steps(*make_trainer(), plan, job); };
  plan.has_gpu_path ? Job::run_anywhere(run, result.summary, work)
                    : Job::run(run, result.summary, work, "training");
  return result;
}

}  // namespace mendfield::learn
