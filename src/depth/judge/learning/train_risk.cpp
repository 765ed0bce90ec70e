#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "depth/judge/learning/rounds.h"
#include "depth/judge/learning/solved_frame.h"
#include "depth/judge/risk_network.h"
#include "learn/optimiser.h"
#include "learn/training_loop.h"
#include "mendfield/risk.h"
#include "nn/runner.h"

namespace mendfield::depth::judging {
namespace {

/// The examples that are learned from, or those that are left out: an even spread of `share` of them. If none
/// can be spared, both are all.
std::vector<TrainingScene> split_examples(std::span<const Example> examples, double share, bool left_out) {
  const auto count = std::ssize(examples);
  const auto spared =
      std::min(static_cast<std::ptrdiff_t>(std::ceil(share * static_cast<double>(count))), count - 1);
  std::vector<TrainingScene> scenes;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const bool is_spared = (i + 1) * spared / count > i * spared / count;
    if (spared == 0 || is_spared == left_out) scenes.push_back(TrainingScene::of(examples[i], i + 1));
  }
  return scenes;
}

/// A completion takes many times as long as a pass of the judge, so each is made once and used often.
std::vector<SolvedFrame> solve_frames(std::vector<TrainingScene> examples, int count,
                                      const RiskTrainingOptions& options, const Random& random,
                                      const Job& job) {
  constexpr int kFramesPerScene = 6;
  constexpr int kMostScenes = 600;
  constexpr int kMostTries = 20;
  const auto generated = static_cast<int>(std::ceil(options.generated * count / kFramesPerScene));
  const SourceScenes scenes(std::move(examples), std::min(generated, kMostScenes),
                            std::min(options.frame_size, 440), static_cast<float>(options.generated),
                            random.fork(-1), job);
  std::vector<SolvedFrame> frames(count);
  in_rounds(job, "completing", count, [&](int i) {
    Random own = random.fork(i);
    for (int tries = 0; frames[i].outcomes.empty(); ++tries) {
      require(tries < kMostTries, "the examples have too few measurements to hide some of them");
      frames[i] = SolvedFrame::of(sense(scenes, options.frame_size, own), own);
    }
  });
  return frames;
}

class RiskTrainer : public learn::Trainer {
 public:
  RiskTrainer(std::span<const Example> examples, const RiskTrainingOptions& options, const Job& job)
      : options_(options),
        random_(options.run.seed),
        frames_(solve_frames(split_examples(examples, options.validation, false), options.frames, options,
                             random_.fork(-1), job)),
        left_out_(solve_frames(split_examples(examples, options.validation, true),
                               std::min(options.frames / 4 + 1, 200), options, random_.fork(-2), job)) {
    set_network(options.start ? RiskNetwork::from(options.start->contents())
                              : RiskNetwork::untrained(random_.fork(-3)));
  }

  double step(int number) override {
    loaded_.load(Device::cpu, network_.layers, network_.weights, nn::Passes::both);
    std::vector<double> losses(options_.batch);
    gradients_.resize(options_.batch);
    for_frames(options_.batch, [&](nn::Runner& runner, int i) {
      Random random = random_.fork(number).fork(i);
      const SolvedFrame& frame = frames_[random.below(options_.frames)];
      const Glance glance = frame.draw_glance(random);
      const PlaneView coefficients = forward(runner, frame, glance);
      losses[i] = score_verdict(frame, glance, coefficients, runner.zeroed_by_output());
      gradients_[i].assign(network_.weights.size(), 0);
      runner.backward(loaded_, Address<float>(gradients_[i].data()));
    });
    // In their order, whatever the threads.
    for (int i = 1; i < options_.batch; ++i)
      std::ranges::transform(gradients_[0], gradients_[i], gradients_[0].begin(), std::plus());
    update(static_cast<float>(options_.learning_rate) * learn::rate_schedule(number, options_.steps));
    return std::reduce(losses.begin(), losses.end()) / options_.batch;
  }

  std::optional<double> validate() override {
    loaded_.load(Device::cpu, network_.layers, network_.weights);
    std::vector<double> losses(left_out_.size());
    for_frames(static_cast<int>(losses.size()), [&](nn::Runner& runner, int i) {
      losses[i] = score_verdict(left_out_[i], {}, forward(runner, left_out_[i], {}), {});
    });
    return std::reduce(losses.begin(), losses.end()) / static_cast<double>(losses.size());
  }

  void store_model(ModelContents& contents) const override { network_.store(contents); }

  void store_state(ModelContents& checkpoint) const override {
    for (const Part& part : parts_) part.optimiser.store(checkpoint);
  }

  void restore(const ModelContents& checkpoint) override {
    set_network(RiskNetwork::from(checkpoint));
    for (Part& part : parts_) part.optimiser.restore(checkpoint);
  }

 private:
  /// A run of the weights that one optimiser updates.
  struct Part {
    std::size_t first;
    std::size_t count;
    learn::Optimiser optimiser;
    float pace;   ///< Of its steps, over the learning rate.
    float decay;  ///< Of its weights, over the learning rate.
  };

  void set_network(RiskNetwork network) {
    constexpr float kDecay = 0.1F;
    network_ = std::move(network);
    runners_.clear();
    for (int i = 0; i < thread_count(); ++i) runners_.emplace_back(network_.layers);
    parts_.clear();
    for (const nn::Layer& layer : network_.layers.layers()) {
      // The features correlate, which SOAP undoes. Muon's pace gives its steps about the size of the others'.
      const bool is_hidden = layer.first_weight > 0 && layer.rectified;
      const int rows = layer.rows() - 1;
      parts_.push_back({layer.first_weight,
                        layer.first_bias() - layer.first_weight,
                        {layer.name + ".weights", rows, layer.columns(),
                         is_hidden ? learn::Rule::muon : learn::Rule::soap},
                        is_hidden ? 0.2F * std::sqrt(static_cast<float>(std::max(rows, layer.columns()))) : 1,
                        kDecay});
      parts_.push_back({layer.first_bias(),
                        static_cast<std::size_t>(layer.outputs),
                        {layer.name + ".biases", 1, layer.outputs, learn::Rule::adam},
                        1,
                        0});
    }
  }

  void for_frames(int count, FunctionRef<void(nn::Runner&, int)> body) {
    parallel_for(count, [&](int i) {
      nn::Runner& runner = runners_[thread_index()];
      with_threads(1, [&] { body(runner, i); });
    });
  }

  PlaneView forward(nn::Runner& runner, const SolvedFrame& frame, const Glance& glance) const {
    const Offset size = frame.cells - glance.skipped;
    frame.write_features(glance, runner.prepare(Device::cpu, {1, size.y, size.x}));
    return runner.forward(loaded_);
  }

  void update(float rate) {
    parallel_for(static_cast<int>(parts_.size()), [&](int i) {
      Part& part = parts_[i];
      const auto weights = std::span(network_.weights).subspan(part.first, part.count);
      for (float& weight : weights) weight *= 1 - part.decay * rate;
      part.optimiser.step(std::span(gradients_[0]).subspan(part.first, part.count), part.pace * rate,
                          weights);
    });
  }

  const RiskTrainingOptions& options_;
  Random random_;
  std::vector<SolvedFrame> frames_;
  std::vector<SolvedFrame> left_out_;
  RiskNetwork network_;
  nn::LoadedWeights loaded_;
  std::vector<Part> parts_;
  std::deque<nn::Runner> runners_;
  std::vector<std::vector<float>> gradients_;
};

void require_usable(std::span<const Example> examples, const RiskTrainingOptions& options) {
  require(options.steps > 0, "steps is {}, and must be positive", options.steps);
  require(options.batch > 0 && options.batch <= 4096, "batch is {}, and must be from 1 to 4096",
          options.batch);
  require(options.frames > 0 && options.frames <= 1'000'000, "frames is {}, and must be from 1 to 1000000",
          options.frames);
  require(options.frame_size >= 32 && options.frame_size <= 2048,
          "frame_size is {}, and must be from 32 to 2048", options.frame_size);
  require(options.learning_rate > 0 && options.learning_rate <= 1,
          "learning_rate is {}, and must be above 0 and at most 1", options.learning_rate);
  require(options.generated >= 0 && options.generated <= 1,
          "generated is {}, and must be a share from 0 to 1", options.generated);
  require(options.validation >= 0 && options.validation < 1,
          "validation is {}, and must be a share from 0 to below 1", options.validation);
  require(!examples.empty() || options.generated == 1, "there is no example to train on");
  if (options.start) options.start->contents().require_kind(RiskNetwork::kKind, "training a judge");
}

}  // namespace
}  // namespace mendfield::depth::judging

namespace mendfield {

TrainingResult train_risk(std::span<const Example> examples, const RiskTrainingOptions& options) {
  depth::judging::require_usable(examples, options);
  const learn::TrainingPlan plan{
      depth::judging::RiskNetwork::kKind,
      options.steps,
      {{"steps", fmt::to_string(options.steps)},
       {"seed", fmt::to_string(options.run.seed)},
       {"batch", fmt::to_string(options.batch)},
       {"frames", fmt::to_string(options.frames)},
       {"frame_size", fmt::to_string(options.frame_size)},
       {"learning_rate", fmt::to_string(options.learning_rate)},
       {"generated", fmt::to_string(options.generated)},
       {"validation", fmt::to_string(options.validation)},
       {"examples", fmt::to_string(examples.size())},
       {"examples_digest", learn::digest_of(examples)},
       {"start", options.start ? learn::digest_of(options.start->to_bytes()) : "scratch"}},
      options.checkpoint};
  TrainingResult result{Model(nullptr), {}};
  const auto work = [&](Job& job) {
    depth::judging::RiskTrainer trainer(examples, options, job);
    job.lap("completing");
    result.model = learn::run_steps(trainer, plan, job);
    if (!examples.empty() && (examples.size() == 1 || options.validation == 0))
      job.assume(
          "No example was left out, so the errors are those on new holes in the examples that were learned.");
  };
  Job::run(options.run, result.summary, work, "training");
  return result;
}

}  // namespace mendfield
