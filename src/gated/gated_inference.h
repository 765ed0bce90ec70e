// Runs the gated field: each stage gates the edges, then solves for the Gaussian field's mode.
#pragma once

#include <deque>

#include "gated/gated_energy.h"
#include "gated/gated_field.h"
#include "gated/surroundings.h"
#include "linear/solver.h"

namespace mendfield::gated {

/// Each stage starts from the one before, so a few iterations are enough. Overlapping footprints need more.
inline linear::SolveLimits stage_limits(const linear::Measurements& measured) {
  const bool overlapping = measured.is_coarse() && measured.footprint == linear::FootprintShape::bicubic;
  return {.iterations = overlapping ? 8 : 4, .relative = 1e-3};
}

/// What the error gate predicts, each as a logarithm of levels.
enum ErrorOutput {
  kRootMeanSquare,
  kQuantile,  ///< What kCoverage of the absolute errors stay below.
  kErrorOutputCount
};
inline constexpr float kCoverage = 0.9F;

class GatedInference {
 public:
  struct Options {
    linear::SolveLimits limits;
    bool uncertainty = false;
    /// Gives each stage its own memory, for a backward pass.
    bool keep_stages = false;
    /// The stages before the last stop this many iterations short of `limits`.
    int spared_iterations = 0;
  };

  /// What one stage leaves behind.
  struct Stage {
    Buffer<float> hidden;
    Buffer<float> state;
    linear::Planes outputs;
    linear::Planes estimate;
    linear::Solver solver;
  };

  /// `field` and the input's measurements must stay as they are until the next call.
  void prepare(const GatedField& field, const GatedInput& input, const Options& options);
  /// The two halves of a stage. Stages must run in order.
  void gate_edges(int index);
  linear::SolveReport solve(int index);
  /// After the last stage. Coarse measurements are left alone, since their means must hold.
  void remove_ringing();
  /// After the last stage: a plane for each ErrorOutput, valid at the unknown pixels.
  const linear::Planes& run_error_gate();

  [[nodiscard]] const ScenePlanes& scene() const { return scene_.planes(); }
  /// The plane that stage `index` left. -1 is the start.
  [[nodiscard]] const float* estimate(int index);

  [[nodiscard]] const GatedField& field() const { return *field_; }
  [[nodiscard]] const GatePixels& pixels() const { return pixels_; }
  [[nodiscard]] Stage& stage(int index) { return stages_[options_.keep_stages ? index : 0]; }
  [[nodiscard]] GatePass gate_pass(int index);
  [[nodiscard]] EdgeSource edge_source(int index);

 private:
  void prepare_stage(int index);
  void sum_forces(Stage& stage);
  void solve_doubt(Stage& stage);

  const GatedField* field_ = nullptr;
  Options options_;
  GatedScene scene_;
  GatePixels pixels_;
  std::deque<Stage> stages_;
  linear::Planes doubt_;
  Surroundings surroundings_;
  linear::Program forces_;
};

}  // namespace mendfield::gated
