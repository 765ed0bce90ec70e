// What a gated model is made of and what it does. Its file holds this as JSON, which docs/methods-depth.md
// specifies.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "gated/kernels.h"
#include "nn/network.h"

namespace mendfield::gated {

struct SolverKind;

struct StageDescription {
  std::string name;
  int halvings = 0;  ///< It works at 1 / 2^halvings of the size.
  Offset ring{2, 3};

  /// The gate's input is these features, and then the state that the stage before left.
  FeatureList features;
  int state_inputs = 0;
  nn::Network gate;
  /// The gate's activations are zero except at free pixels and their neighbours.
  bool masked = false;
  /// If positive, only pixels are free round which the result of the last stage without it bends by more
  /// levels than this.
  float least_bend = 0;
  /// In a disparity map, pixels near fixed ones are free too, since the smaller scales blur a hole's rim.
  bool frees_rims = false;
  /// The most levels that multigrid takes for the free pixels.
  int grids = 1;
  Outputs outputs;
  nn::Channels state{};
  int state_channels = 0;

  int steps = 0;            ///< The solver's iterations.
  double tolerance = 1e-3;  ///< It may stop at this share of its first error.
  bool steps_cut_edges = true;
  bool clamps_ringing = false;

  /// A last stage may have no field, and only predict the errors.
  [[nodiscard]] bool solves() const { return steps > 0; }
};

using Pipeline = std::vector<StageDescription>;

/// What a pipeline is for: measurements of single pixels, coarse ones, single ones beside a network's guess,
/// single ones that may be wrong, or disparities of the first two sorts. Only the first two are required.
enum class Input { pixels, coarse, guided, repair, disparity, coarse_disparity };
inline constexpr std::array kInputs = {Input::pixels, Input::coarse,    Input::guided,
                                       Input::repair, Input::disparity, Input::coarse_disparity};
/// Their keys in a description.
inline constexpr std::array<std::string_view, kInputs.size()> kInputNames = {
    "pixels", "coarse", "guided", "repair", "disparity", "coarse_disparity"};

constexpr bool is_coarse(Input input) { return input == Input::coarse || input == Input::coarse_disparity; }
/// The required pipeline that does the work of one that a model lacks.
constexpr Input stand_in_for(Input input) { return is_coarse(input) ? Input::coarse : Input::pixels; }
constexpr Input for_disparities(Input input) {
  return is_coarse(input) ? Input::coarse_disparity : Input::disparity;
}

struct Description {
  static constexpr int kFormat = 3;

  /// Throws InvalidInput, naming the fault, unless the text describes a model that can run.
  static Description parse(std::string_view text);

  const SolverKind* solver = nullptr;
  /// Levels are logarithms on a fixed scale, and not fitted to each frame's percentiles.
  bool logarithmic = false;
  bool logarithmic_when_coarse = false;
  bool sharp = false;          ///< Its own kind of edges.
  bool strips = false;         ///< A large result may be upsampled in strips.
  bool strips_pixels = false;  ///< So may a large frame of single pixels be filled.
  bool flattens = false;       ///< Upsampled walls are smoothed.
  bool refills = false;        ///< After a repair that rejects many, it fills again from the rest.
  bool hides_strays = false;   ///< It does not see measurements that all their neighbours contradict.
  bool widens = false;         ///< The judge of risk widens its deviations.
  /// Coarse distances that span too much for its levels are left to the built-in model for those.
  bool defers_wide_ranges = false;
  std::array<Pipeline, kInputs.size()> pipelines;
  std::size_t weight_count = 0;
  std::string text;

  [[nodiscard]] const Pipeline& pipeline(Input input) const { return pipelines.at(static_cast<int>(input)); }
  [[nodiscard]] bool has(Input input) const { return !pipeline(input).empty(); }
  /// The pipeline that takes such a frame.
  [[nodiscard]] Input input_for(const Conditions& conditions, bool coarse, bool has_guess) const;
  [[nodiscard]] bool is_logarithmic(bool is_coarse) const {
    return is_coarse ? logarithmic_when_coarse : logarithmic;
  }
  [[nodiscard]] bool can_repair() const { return pipeline(Input::pixels).front().outputs.trust >= 0; }
  [[nodiscard]] bool follows_guesses() const { return has(Input::guided); }
};

}  // namespace mendfield::gated
