// What lowers the energy of a stage's field. Each stage has a solver of the kind that its description names.
#pragma once

#include <memory>

#include "gated/description.h"
#include "gated/scales.h"
#include "linear/tape.h"

namespace mendfield::gated {

/// A stage among those that run.
struct StagePlace {
  const Scales* scales = nullptr;
  linear::Tape* tape = nullptr;
  std::span<const StageDescription> stages;
  int index = 0;
  bool training = false;  ///< Keep all that a backward pass needs.

  [[nodiscard]] const StageDescription& description() const { return stages[index]; }
  [[nodiscard]] const Raster& raster() const { return scales->raster(description().halvings); }
  /// Null at the last stage.
  [[nodiscard]] const StageDescription* next() const {
    return index + 1 < std::ssize(stages) ? &stages[index + 1] : nullptr;
  }
  [[nodiscard]] bool starts_scale() const {
    return index == 0 || stages[index - 1].halvings != description().halvings;
  }
  /// Whether only the pixels near bends are free. Coarse measurements that are noisy, or that overlap widely,
  /// tie all pixels together.
  [[nodiscard]] bool refines() const {
    const bool ties_all = scales->is_coarse() && (scales->measurements().noise ||
                                                  scales->footprint() != linear::FootprintShape::area);
    return description().least_bend > 0 && stages.front().least_bend == 0 && !ties_all;
  }
  [[nodiscard]] bool starts_refining() const { return refines() && stages[index - 1].least_bend == 0; }
  /// Whether other pixels are free than in the stage before.
  [[nodiscard]] bool frees_anew() const { return starts_scale() || starts_refining(); }
  [[nodiscard]] bool solves_last() const { return next() == nullptr || !next()->solves(); }
};

/// Where a sweep is at work on a field.
struct FieldRows {
  const Sweep& sweep;
  int band;
  const Region* region;  ///< The free pixels and their neighbours. Null is everywhere.
};

/// A stage calls these in their order here.
class FieldSolver {
 public:
  virtual ~FieldSolver() = default;

  /// Returns the evidence at the stage's scale, with the planes that this solver supplies. The first stage
  /// starts from its `first_guess`. `before` is the last stage's solver, which is of the same kind.
  virtual Evidence prepare(const StagePlace& place, FieldSolver* before) = 0;
  /// How many rows the edges must run ahead of the solver's last kernel.
  [[nodiscard]] virtual int lead() const { return 1; }
  /// Whether its kernels are worth running row by row, right behind the gate.
  [[nodiscard]] virtual bool follows_rows() const { return true; }
  /// Takes the planes between its kernels: for each band, or once for all rows.
  virtual void take_planes(PlaneStore& /*store*/, int /*band*/, bool /*windows*/) {}

  /// Before the gate reads the estimate, which it may change.
  virtual void start(const PlaneView& estimate) = 0;
  /// After the gate. It may replace the field's proposal.
  virtual void propose(const FieldRows& /*rows*/, StageField& /*field*/) {}
  /// After the field's edges and forces.
  virtual void take_rows(const FieldRows& rows, const StageField& field, const PlaneView& result) = 0;
  /// After all rows.
  virtual void solve(const PlaneView& result) = 0;
  /// The iterations since the last call. It may wait for the device.
  virtual int take_iterations() = 0;

  // Training. The last three undo `solve`, `propose` and `start`.
  [[nodiscard]] virtual TrustingOutput own_trusting_output() const { return {}; }
  virtual void take_gradient_planes(PlaneStore& store, FieldGradients& gradients) = 0;
  /// Turns the gradient by the result into that by the solution, if `solve` changes that afterwards.
  virtual void finish_backward(const PlaneView& /*by_result*/) {}
  virtual void solve_backward(const StageField& field, const PlaneView& result, const PlaneView& by_result,
                              const FieldGradients& gradients) = 0;
  virtual void propose_backward(const StageField& /*field*/, const FieldGradients& /*gradients*/) {}
  virtual void start_backward(const PlaneView& estimate, const InputGradients& gradients) = 0;
};

struct SolverKind {
  std::string_view name;
  std::unique_ptr<FieldSolver> (*make)();
  /// Throws InvalidInput if it cannot solve a stage for this kind of measurements.
  void (*check)(const StageDescription& stage, bool coarse, bool logarithmic);
  bool runs_on_gpu = true;
  bool takes_batches = false;  ///< Of several frames at once.
  bool noise_scales_trust = true;
  /// A first stage is skipped unless its grid is this many times as fine as coarse measurements.
  float least_fineness = 0;
  bool refines = false;          ///< It takes a stage's `least_bend`.
  bool follows_guesses = false;  ///< It takes guided stages.
};

/// Throws InvalidInput if there is none of that name.
const SolverKind& solver_named(std::string_view name);

}  // namespace mendfield::gated
