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
  /// Serves `stages`, which follow each other at one scale. The first has the index `first_stage`. In
  /// training each gets a solver of its own, which keeps its system for the backward pass.
  void prepare(const Scene& scene, std::span<const StageDescription> stages, int first_stage, bool training);
  /// The scene's, with a first guess and the slopes of planes fitted to the measurements.
  [[nodiscard]] const Evidence& evidence() const { return evidence_; }

  /// In place of the first guess. It first changes `estimate` so that it meets exact coarse pixels.
  void start_from(const PlaneView& estimate);
  void start_backward(const PlaneView& by_estimate);
  /// Takes the couplings and the forces of part of a row.
  void take_row(int stage, const Field& field, const Row& row);
  /// Returns the iterations. Stages must come in order.
  int solve(int stage, const StageDescription& description, bool is_last, const PlaneView& solution);
  void measure_surroundings(const PlaneView& estimate);

  /// adjoint = A^-1 by_solution. Also adds what the pull of noisy coarse pixels gives to `by_proposal`.
  void solve_adjoint(int stage, const StageDescription& description, const PlaneView& by_solution,
                     const PlaneView& adjoint, const PlaneView& by_proposal);

  [[nodiscard]] linear::Solver& solver(int stage) {
    return solvers_[std::min(stage - first_stage_, solver_count_ - 1)];
  }

 private:
  enum Plane { kInside, kFree, kEstimate, kScratch, kPlaneCount };

  void read_measurements();
  void mark_free_pixels();
  void guess_from_pixels();
  void fit_slopes();
  void guess_from_coarse();
  void spread_coarse_noise();
  [[nodiscard]] linear::SolveLimits limits(const StageDescription& description) const;
  void solve_walk_variance(linear::Solver& solver, const linear::SolveLimits& limits);
  void clamp_ringing(const linear::Solver& solver);
  void store(const PlaneView& view, float* plane) const {
    grid_.store(view.host_row(0, 0, 0), view.pitch, plane);
  }
  void load(const float* plane, const PlaneView& view) const {
    grid_.load(plane, view.host_row(0, 0, 0), view.pitch);
  }

  const Scene* scene_ = nullptr;
  Evidence evidence_;
  PlaneStore store_;
  linear::Measurements measured_;
  bool only_holes_ = false;
  bool gates_set_trust_ = false;
  int halvings_ = 0;
  int first_stage_ = 0;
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
