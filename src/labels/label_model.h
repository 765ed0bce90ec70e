// A label model in its working form, and how it solves one problem.
#pragma once

#include <memory>

#include "labels/gate.h"
#include "labels/network/border_network.h"

namespace mendfield::labels {

inline constexpr const char* kGateForSettings =
    "A setting of the CRF was changed, so the gated CRF ran in place of the network.";

struct LabelModel {
  static LabelModel from(const ModelContents& contents);
  /// What the options `model` and `settings` of a job ask for. A network has none of the settings, so a
  /// change to one that bears on photos leaves it out.
  static LabelModel chosen(const std::optional<Model>& model, const std::optional<LabelSettings>& settings);
  /// The CRF without a gate, with those of the settings that are set.
  static LabelModel plain(const LabelSettings& settings);
  /// It gives back the scores' own labels.
  static LabelModel identity();

  void store(ModelContents& contents) const;

  /// By the CRF and its gate: a channel for each of the problem's labels. `on_update` is as in
  /// Field::infer_into.
  [[nodiscard]] Image<float> solve(const LabelProblem& problem, int iterations,
                                   FunctionRef<void(int)> on_update) const;

  LabelSettings settings;  ///< All are set.
  std::optional<Gate> gate{};
  std::shared_ptr<const LoadedNetwork> network{};  ///< It takes the inputs that suit it from the gate.
  bool gave_up_network = false;                    ///< For a changed setting.
};

/// The kernels of a CRF with a gate. They are on the lattice at any size, as they are in training.
Kernels add_lattice_kernels(const LabelProblem& problem, const LabelSettings& settings, crf::Field& field);

/// Gives the kernels the gains that the gate has set, and the classes' compatibility.
void set_gains_and_costs(const Kernels& kernels, const ImageView& smooth_gains, const ImageView& guided_gains,
                         std::span<const double> costs, crf::Field& field);

}  // namespace mendfield::labels
