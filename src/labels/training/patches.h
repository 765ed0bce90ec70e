// Small parts of the examples, on which a gate learns through mean field.
#pragma once

#include <memory>

#include "crf/field_gradient.h"
#include "labels/training/examples.h"

namespace mendfield::labels {

/// The derivatives of a loss by a gate's parameters, laid out as those are.
struct GateGradient {
  explicit GateGradient(const Gate& gate)
      : weights(gate.weights.size() + kMaxLanes),
        biases(gate.class_terms.biases.size()),
        extra_costs(gate.class_terms.extra_costs.size()) {}

  std::vector<float> weights;
  std::vector<float> biases;
  std::vector<float> extra_costs;
};

/// A box with the contests that it has in its whole example, and with a CRF of its own.
class Patch {
 public:
  /// What one contest should come to, and what it costs in mean IoU if it does not.
  struct Target {
    int label = 0;
    float cost = 0;
  };

  /// `pulls` is the guided kernels' first message in the whole problem, times their weights.
  Patch(const LabelProblem& problem, const LabelSettings& settings, const GridBox& box,
        const Image<float>& pulls, Contests contests, std::vector<Target> targets);

  /// The sum of its targets' costs.
  [[nodiscard]] double stake() const { return stake_; }

  /// The loss for each unit of the stake. Its derivatives are added to `gradient`. `shifts` are added to the
  /// features, so that the gate cannot tell examples apart by their exact values. One thread at a time.
  double learn(const Gate& gate, std::span<const float, kGateInputs> shifts, GateGradient& gradient);

 private:
  double loss_of(const Image<float>& probabilities, Image<float>& by_probabilities) const;
  void add_class_gradient(const ClassTerms& terms, const crf::FieldGradient& found,
                          GateGradient& gradient) const;

  std::vector<std::int32_t> classes_;
  Contests contests_;
  std::vector<Target> targets_;
  double stake_ = 0;
  crf::MeanField field_;
  Kernels kernels_;
};

using Patches = std::vector<std::unique_ptr<Patch>>;

/// All examples together, if they share their classes.
struct Pool {
  evaluate::Overlaps overlaps;
  int examples = 0;
};

/// Up to about `count` patches, taken where most is at stake. Together they stand for the whole example.
Patches cut_patches(const ReadExample& example, const LabelModel& model, const Pool& pool, double count,
                    Random random);

}  // namespace mendfield::labels
