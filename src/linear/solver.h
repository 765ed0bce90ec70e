// The one linear solver: conjugate gradients on a stencil, preconditioned by multigrid.
#pragma once

#include "linear/coarse_pixels.h"
#include "linear/multigrid.h"
#include "linear/solver_kernels.h"

namespace mendfield::linear {

struct SolveReport {
  int iterations = 0;
  bool converged = false;
};

/// Once it has met its largest problem, it allocates nothing.
class Solver {
 public:
  /// `free` has a plane per channel, 1 at unknowns and 0 elsewhere. With `coarse`, there is one channel.
  /// Both must stay as they are until the next call. All work goes to `tape`, and every array lies on its
  /// device.
  void prepare(const Grid& grid, StencilShape shape, const float* free, CoarsePixels* coarse = nullptr,
               Tape& tape = Tape::on_cpu(), Shortcuts shortcuts = {});

  /// On the CPU: the chunks that hold unknowns.
  [[nodiscard]] const Chunks& chunks() const { return multigrid_.domain().chunks(); }
  [[nodiscard]] Cells cells(ChunkSpan chunks) const { return multigrid_.domain().cells(chunks); }

  /// Fill in each unknown's ground and couplings, to fixed pixels too, then call `factor`.
  [[nodiscard]] Stencil& stencil() const { return multigrid_.stencil(); }
  void factor();

  /// Fill this vector in `chunks()` before each solve, which uses it up. At fixed pixels any finite value
  /// does.
  [[nodiscard]] float* rhs() const { return coarse_ != nullptr ? vectors_[2] : multigrid_.input(); }

  /// x += A^-1 rhs. With rhs = b - A x, that starts from x and is as exact as the correction is small.
  void queue_solve(float* x, const SolveLimits& limits);
  /// The same, and it waits for the outcome.
  SolveReport solve(float* x, const SolveLimits& limits);
  /// The iterations of all solves since the last call, whose tape must have been played. It waits for them.
  int take_iterations();

 private:
  [[nodiscard]] float* direction() const { return vectors_[0]; }
  [[nodiscard]] float* product() const { return vectors_[stencil().shape().channels]; }
  SolveState fetch_state();

  Multigrid multigrid_;
  CoarsePixels* coarse_ = nullptr;
  Planes vectors_;
  Program multiply_;
  DeviceBuffer<SolveState> state_;
  unsigned iterations_taken_ = 0;
};

}  // namespace mendfield::linear
