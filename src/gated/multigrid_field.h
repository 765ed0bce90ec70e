// Hands a stage's field to the solver of linear/, which has its own layout of pixels, and supplies the
// features that only models with that solver have. It works on one frame, on the CPU.
#pragma once

#include <deque>

#include "gated/scene.h"
#include "gated/surroundings.h"
#include "linear/first_guess.h"
#include "linear/solver.h"

namespace mendfield::gated {

class MultigridField {
 public:
  /// `solvers` is 1, or else one for each stage, which keeps its system for a backward pass.
  void prepare(const Scene& scene, int solvers, bool predicts_errors);
  /// The scene's, with a first guess from planes fitted to the measurements.
  [[nodiscard]] const Evidence& evidence() const { return evidence_; }

  /// Takes the couplings and the forces of part of a row.
  void take_row(int stage, const Field& field, const Row& row);
  /// Returns the iterations. Stages must come in order.
  int solve(int stage, const StageDescription& description, bool is_last, const PlaneView& solution);
  void measure_surroundings(const PlaneView& estimate);

  /// adjoint = A^-1 by_solution. Also adds what the pull of noisy coarse pixels gives to `by_proposal`.
  void solve_adjoint(int stage, const StageDescription& description, const PlaneView& by_solution,
                     const PlaneView& adjoint, const PlaneView& by_proposal);

  [[nodiscard]] linear::Solver& solver(int stage) { return solvers_[std::min(stage, solver_count_ - 1)]; }

 private:
  enum Plane { kInside, kFree, kEstimate, kScratch, kPlaneCount };

  void read_measurements();
  void guess_from_pixels();
  void guess_from_coarse();
  [[nodiscard]] linear::SolveLimits limits(const StageDescription& description) const;
  void solve_walk_variance(linear::Solver& solver, const linear::SolveLimits& limits);
  void clamp_ringing(const linear::Solver& solver);
  void load(const float* plane, const PlaneView& view) const {
    grid_.load(plane, view.host_row(0, 0, 0), view.pitch);
  }

  const Scene* scene_ = nullptr;
  Evidence evidence_;
  PlaneStore store_;
  linear::Measurements measured_;
  bool only_holes_ = false;
  linear::Grid grid_;
  linear::Planes planes_;
  linear::PushPull push_pull_;
  linear::SlopeField slopes_;
  linear::CoarsePixels coarse_;
  std::deque<linear::Solver> solvers_;
  int solver_count_ = 0;
  Surroundings surroundings_;
};

}  // namespace mendfield::gated
