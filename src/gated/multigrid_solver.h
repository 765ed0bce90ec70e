// Solves a stage's field by the conjugate gradients and multigrid of linear/, so that a measurement reaches
// as far as its surface does. Coarse measurements are linear constraints. It takes one frame at a time.
#pragma once

#include "gated/multigrid_scale.h"

namespace mendfield::gated {

extern const SolverKind kMultigrid;

class MultigridSolver : public FieldSolver {
 public:
  static void check(const StageDescription& stage, bool coarse, bool logarithmic);

  Evidence prepare(const StagePlace& place, FieldSolver* before) override;
  void take_planes(PlaneStore& store, int band, bool windows) override;
  void start(const PlaneView& estimate) override;
  void take_rows(const FieldRows& rows, const StageField& field, const PlaneView& result) override;
  void solve(const PlaneView& result) override;
  int take_iterations() override { return own_system_.take_iterations(); }

  void take_gradient_planes(PlaneStore& store, FieldGradients& gradients) override;
  void finish_backward(const PlaneView& by_result) override;
  void solve_backward(const StageField& field, const PlaneView& result, const PlaneView& by_result,
                      const FieldGradients& gradients) override;
  void start_backward(const PlaneView& estimate, const InputGradients& gradients) override;

  [[nodiscard]] const MultigridScale& scale() const { return *scale_; }
  [[nodiscard]] linear::Solver& system() const { return *system_; }

 protected:
  /// Moves the scale's estimate to the solution.
  virtual void lower_energy();
  [[nodiscard]] const StagePlace& place() const { return place_; }
  [[nodiscard]] linear::SolveLimits limits() const;

 private:
  void prepare_system();
  [[nodiscard]] bool ends_refining_coarse() const {
    return place_.refines() && place_.solves_last() && place_.scales->is_coarse();
  }
  [[nodiscard]] bool has_ground() const;
  /// Where the field's weights, forces and diagonal go. The last is null if it holds nothing.
  [[nodiscard]] std::array<float*, 6> system_planes() const;
  void store(const PlaneView& view, float* plane) const;
  void load(const float* plane, const PlaneView& view) const;

  StagePlace place_;
  // The first stage of a scale, or the first that refines, owns these, but in training each stage keeps its
  // system for the backward pass.
  MultigridScale* scale_ = nullptr;
  linear::Solver* system_ = nullptr;
  MultigridScale own_scale_;
  linear::Solver own_system_;

  linear::Planes scratch_;
  PlaneView adjoint_;
  PlaneView solution_;  // In training, where it is not the result.
};

}  // namespace mendfield::gated
