// Coarse measurements y = H x + noise inside conjugate gradients.
//
// Noisy ones add H^T L H to the operator, L being their precisions. Exact ones are constraints: the start
// meets them, and the preconditioner
//
//   P M^-1 P^T + U C^-1 U^T,   P = (I - U H) (I - V H)
//
// gives only directions that keep them. M is the fine multigrid, which supplies the detail that no coarse
// pixel sees. C is a multigrid on the coarse pixels in which the exact ones are fixed.
//
// U is smooth, so alone it would answer a loosely coupled pixel's move by bending its stiff neighbours, at a
// high cost in energy. V = D^-1 H^T G, with D the diagonal of M, first takes the move back from the loose
// pixels themselves. The diagonal G is about (H D^-1 H^T)^-1 in footprints that have some, and small in even
// ones.
//
// If only some pixels may move, as along edges, U cannot serve, since it moves them all. V then projects
// alone, with G = (H D H^T)^-1 and D = M's 1 / diagonal. That is exact unless footprints share pixels.
#pragma once

#include <optional>

#include "linear/coarse_kernels.h"
#include "linear/footprints.h"
#include "linear/multigrid.h"

namespace mendfield::linear {

class CoarsePixels {
 public:
  /// What `measurements` views must stay as it is until the next call.
  void prepare(const Grid& grid, const MeasurementView& measurements, Tape& tape = Tape::on_cpu());

  /// Until the next `prepare`, only the pixels at which this plane is positive may move. Every measurement
  /// must be exact.
  void restrict_to(const float* openness);

  /// x = U filled, which meets the constraints if `filled` holds the exact values.
  void interpolate(Pixels<const float> filled, float* x);
  /// x += U (y - H x) over the exact pixels, after which x meets the constraints. `remove_reaction` is the
  /// transpose of this map. With a restriction they move just the open pixels, and so leave some misfit.
  void meet_constraints(float* x);
  /// The same two, whatever the restriction.
  void meet_smoothly(float* x);
  void remove_smooth_reaction(float* residual);
  /// rhs += H^T L (y - H x), plus H^T sqrt(L) `normals` if they are given.
  void add_pull(const float* x, Pixels<const float> normals, float* rhs);
  /// out += H^T L H x.
  void add_product(const float* x, float* out);
  /// On the CPU: the sum of L (y - H x)^2 / 2.
  double energy(const float* x);

  /// Call between the fine multigrid's `sum_diagonal` and its `factor`.
  void factor(Multigrid& fine);
  /// Takes from a residual the forces that the constraints balance. They never shrink, and in float32 they
  /// would drown the rest.
  void remove_reaction(float* residual);
  /// Leaves the result in the fine multigrid's output.
  void precondition(const float* residual, Multigrid& fine);

 private:
  template <Change kChange>
  void change_seen(Pixels<const float> other = {});
  void factor_coarse();
  /// out += W' H^T give H W in, with the diagonals W and W' that are given.
  void take_back(Pixels<const float> give, const float* in, const float* in_weights, float* out,
                 const float* out_weights, const Chunks* chunks = nullptr);

  Tape* tape_ = nullptr;
  Grid grid_;
  MeasurementView measurements_;
  std::optional<Footprints> footprints_;
  PixelBuffer<float> memory_;
  Pixels<float> seen_;
  Pixels<float> give_;  // -G.
  Pixels<float> correction_;
  const float* openness_ = nullptr;
  Pixels<float> open_give_;  // -(H O H^T)^-1, for the openness O.
  Grid coarse_grid_;
  Planes coarse_free_;
  Multigrid coarse_;
};

}  // namespace mendfield::linear
