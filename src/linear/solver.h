// The one linear solver: conjugate gradients on a stencil, preconditioned by multigrid.
#pragma once

#include "linear/coarse_pixels.h"
#include "linear/multigrid.h"

namespace mendfield::linear {

/// The tolerances bound r^T M^-1 r, which estimates the error's energy e^T A e. Meeting either ends the
/// solve.
struct SolveLimits {
  int iterations = 200;
  double relative = 1e-5;  ///< Of the first error, in the energy norm.
  double absolute = 0;     ///< In energy.
};

struct SolveReport {
  int iterations = 0;
  bool converged = false;
};

/// Once it has met its largest problem, it allocates nothing.
class Solver {
 public:
  /// `free` has a plane per channel, 1 at unknowns and 0 elsewhere. With `coarse`, there is one channel and
  /// every pixel is unknown. Both must stay as they are until the next call.
  void prepare(const Grid& grid, StencilShape shape, const float* free, CoarsePixels* coarse = nullptr);

  /// The chunks that hold unknowns.
  [[nodiscard]] const Chunks& chunks() const { return multigrid_.chunks(); }
  [[nodiscard]] Cells cells(ChunkSpan chunks) const;

  /// Fill in each unknown's ground and couplings, to fixed pixels too, then call `factor`.
  [[nodiscard]] Stencil& stencil() const { return multigrid_.stencil(); }
  void factor();

  /// Fill this vector in `chunks()` before each solve, which uses it up. At fixed pixels any finite value
  /// does.
  [[nodiscard]] float* rhs() const { return coarse_ != nullptr ? vectors_[2] : multigrid_.input(); }

  /// x += A^-1 rhs. With rhs = b - A x, that starts from x and is as exact as the correction is small.
  SolveReport solve(float* x, const SolveLimits& limits);

 private:
  [[nodiscard]] float* direction() const { return vectors_[0]; }
  [[nodiscard]] float* product() const { return vectors_[stencil().shape().channels]; }
  [[nodiscard]] double inner_product(const float* a, const float* b) const;

  Multigrid multigrid_;
  CoarsePixels* coarse_ = nullptr;
  Planes vectors_;
  Program multiply_;
};

}  // namespace mendfield::linear
