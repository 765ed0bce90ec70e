// The small network that says, for each contested pixel, how far its given label is to be trusted. With the
// trust t, a pixel's logits are
//
//   t log p(l)  +  (1 - t) (-U(l) + s smoothing message + g guided messages)  +  r [l is the rival]  +
//   bias(l)
//
// so t = 1 keeps the scores, and t = 0 with s = g = 1 is the plain CRF. The gate also sets s, g and r.
#pragma once

#include "core/model_contents.h"
#include "labels/contests.h"
#include "nn/network.h"

namespace mendfield::labels {

/// What is learned for particular classes. A class that is not listed has no bias, and Potts costs.
struct ClassTerms {
  /// For each of `wanted`, its place in `classes` or -1.
  [[nodiscard]] std::vector<int> places_of(std::span<const std::int32_t> wanted) const;
  [[nodiscard]] std::vector<float> biases_at(std::span<const int> places) const;
  /// The smoothing kernel's compatibility, as in KernelOptions.
  [[nodiscard]] std::vector<double> costs_at(std::span<const int> places) const;
  /// The same terms, listed for these ascending classes too.
  [[nodiscard]] ClassTerms with_classes(std::span<const std::int32_t> more) const;

  std::vector<std::int32_t> classes;  ///< Ascending.
  std::vector<float> biases;
  std::vector<float> extra_costs;  ///< Classes x classes, added to the Potts model's.
};

struct Gate {
  /// An untrained gate, which trusts little.
  static Gate fresh(Random random);
  /// Throws InvalidInput if the gate is damaged. A model without a gate gives none.
  static std::optional<Gate> stored_in(const ModelContents& contents);
  void store(ModelContents& contents) const;

  nn::Network network;
  std::vector<float> weights;
  ClassTerms class_terms;
};

/// What the gate sets in the CRF of one box or, on the way back, the derivatives by those.
template <class Float>
struct GateTerms {
  Float* energies;      ///< Points x labels.
  Float* smooth_gains;  ///< Points. On the way back, a kernel that is left out has zeros.
  Float* guided_gains;
};

/// One thread's memory for running a gate, to which it refers.
class GatePass {
 public:
  /// `shifts`, if there are any, are added to the features.
  explicit GatePass(const Gate& gate, std::span<const float> shifts = {});

  void forward(const Contests& contests, std::span<const float> biases, const GateTerms<float>& terms);
  /// Adds to `by_weights`, which needs room for kMaxLanes more floats.
  void backward(const Contests& contests, const GateTerms<const float>& by_terms, float* by_weights);

 private:
  /// Runs the network on as many contests from `first` on as fit, and returns the sweep over them.
  Sweep run_network(const Contests& contests, int first);

  const Gate& gate_;
  std::span<const float> shifts_;
  PlaneStore store_;
  std::vector<PlaneView> activations_;
  std::vector<PlaneView> by_activations_;
};

}  // namespace mendfield::labels
