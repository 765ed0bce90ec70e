#include "labels/training/gate_trainer.h"

#include "compute/parallel.h"
#include "learn/optimiser.h"
#include "learn/training_loop.h"

namespace mendfield::labels {
namespace {

/// How one array of parameters moves.
struct Pace {
  float rate;
  /// Each step also takes this share of its rate of the way back: to the start, or to 0 for a fresh gate.
  float decay;
};

class GateTrainer final : public learn::Trainer {
 public:
  GateTrainer(const LabelModel& start, std::span<Patch* const> patches, int steps, bool fresh,
              std::uint64_t seed)
      : settings_(start.settings),
        gate_(start.gate.value()),
        patches_(patches),
        steps_(steps),
        fresh_(fresh),
        random_(seed) {
    double sum = 0;
    for (const Patch* patch : patches) stakes_so_far_.push_back(sum += patch->stake());
    const Pace of_layers = fresh ? Pace{6e-3F, 0.05F} : Pace{3e-3F, 1};
    for (const nn::Layer& layer : gate_.network.layers()) {
      add_group(layer.name, &GateGradient::weights, gate_.weights, layer.first_weight,
                {layer.rows(), layer.outputs}, of_layers);
    }
    const int classes = static_cast<int>(gate_.class_terms.classes.size());
    if (classes == 0) return;
    add_group("class_biases", &GateGradient::biases, gate_.class_terms.biases, 0, {1, classes},
              {0.02F, 0.2F});
    add_group("class_costs", &GateGradient::extra_costs, gate_.class_terms.extra_costs, 0, {classes, classes},
              {0.005F, 0.5F});
  }

  double step(int number) override {
    Random random = random_.fork(number);
    const std::vector<Draw> draws = draw_patches(random);
    std::vector gradients(draws.size(), GateGradient(gate_));
    std::vector<double> losses(draws.size());
    parallel_for(static_cast<int>(draws.size()),
                 [&](int i) { losses[i] = draws[i].patch->learn(gate_, draws[i].shifts, gradients[i]); });

    double loss = 0;
    for (std::size_t i = 0; i < draws.size(); ++i) loss += draws[i].share * losses[i];
    const float schedule = learn::rate_schedule(number, steps_);
    for (Group& group : groups_) {
      std::vector<float> sums(group.values.size());
      for (std::size_t i = 0; i < draws.size(); ++i) {
        const float* part = &(gradients[i].*group.gradient)[group.first];
        for (float& sum : sums) sum += draws[i].share * *part++;
      }
      const float rate = schedule * group.pace.rate;
      group.optimiser.step(sums, rate, group.values);
      for (std::size_t k = 0; k < sums.size(); ++k) {
        group.values[k] += rate * group.pace.decay * (group.anchor[k] - group.values[k]);
      }
    }
    return loss;
  }

  void store_model(ModelContents& contents) const override { LabelModel{settings_, gate_}.store(contents); }

  void store_state(ModelContents& checkpoint) const override {
    for (const Group& group : groups_) group.optimiser.store(checkpoint);
  }

  void restore(const ModelContents& checkpoint) override {
    for (Group& group : groups_) {
      std::ranges::copy(checkpoint.get<float>(group.name, checkpoint_shape(group)), group.values.begin());
      group.optimiser.restore(checkpoint);
    }
  }

 private:
  using GradientPart = std::vector<float> GateGradient::*;

  /// A matrix of parameters, named as in the model file.
  struct Group {
    std::string name;
    std::array<int, 2> shape;
    GradientPart gradient;
    std::size_t first;
    std::span<float> values;
    std::vector<float> anchor;
    Pace pace;
    learn::Optimiser optimiser;
  };

  struct Draw {
    Patch* patch;
    float share;
    std::array<float, kGateInputs> shifts;
  };

  static std::vector<std::int64_t> checkpoint_shape(const Group& group) {
    if (group.gradient == &GateGradient::biases) return {group.shape[1]};
    return {group.shape[0], group.shape[1]};
  }

  void add_group(const std::string& name, GradientPart gradient, std::span<float> array, std::size_t first,
                 std::array<int, 2> shape, Pace pace) {
    const std::span values = array.subspan(first, std::size_t{1} * shape[0] * shape[1]);
    const auto anchor =
        fresh_ ? std::vector<float>(values.size()) : std::vector(values.begin(), values.end());
    groups_.push_back(
        {name, shape, gradient, first, values, anchor, pace,
         learn::Optimiser(name, shape[0], shape[1], fresh_ ? learn::Rule::soap : learn::Rule::adam)});
  }

  /// One from each equal share of the stakes. A patch that is drawn twice counts twice, and runs once.
  std::vector<Draw> draw_patches(Random& random) const {
    const int count = fresh_ ? 12 : 6;
    constexpr float kFeatureNoise = 0.1F;
    std::vector<Draw> draws;
    for (int i = 0; i < count; ++i) {
      const double place = stakes_so_far_.back() * (static_cast<double>(i) + random.uniform()) / count;
      Patch* patch = patches_[std::ranges::lower_bound(stakes_so_far_, place) - stakes_so_far_.begin()];
      if (draws.empty() || draws.back().patch != patch) draws.push_back({patch, 0, {}});
      draws.back().share += 1 / static_cast<float>(count);
      for (int k = kPixelFeatures; k < kGateInputs; ++k)
        draws.back().shifts[k] = kFeatureNoise * random.normal();
    }
    return draws;
  }

  LabelSettings settings_;
  Gate gate_;
  std::span<Patch* const> patches_;
  std::vector<double> stakes_so_far_;
  int steps_;
  bool fresh_;
  Random random_;
  std::vector<Group> groups_;
};

}  // namespace

LabelModel train_gate(Job& job, const LabelModel& start, std::span<Patch* const> patches, int steps,
                      bool fresh) {
  const auto report = [&](const Progress& now) {
    job.report(now.stage, now.done, now.total);
    return true;
  };
  const TrainingResult result = learn::run_training(
      {"labels", steps, {}, {}}, {thread_count(), Device::cpu, job.seed(), report},
      [&] { return std::make_unique<GateTrainer>(start, patches, steps, fresh, job.seed()); });
  if (const auto loss = result.summary.figure("loss")) job.set_figure("loss", *loss);
  return LabelModel::from(result.model.contents());
}

}  // namespace mendfield::labels
