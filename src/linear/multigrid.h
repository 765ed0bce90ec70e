// The preconditioner: one symmetric V-cycle of black-box multigrid (Dendy, 1982). Interpolation follows the
// couplings, so it stops at the edges that they mark, and coarse operators are Galerkin products.
#pragma once

#include <memory>
#include <vector>

#include "linear/domain.h"
#include "linear/stencil.h"

namespace mendfield::linear {

inline constexpr int kAllLevels = 32;

/// What the caller knows of its system, to save work.
struct Shortcuts {
  int most_levels = kAllLevels;  ///< Unknowns that all lie near fixed pixels need few.
  /// It fills in the ground and all couplings of the unknowns and of their neighbours, so none need be
  /// zeroed.
  bool fills_stencil = false;
};

class Multigrid {
 public:
  Multigrid();
  Multigrid(Multigrid&&) noexcept;
  Multigrid& operator=(Multigrid&&) noexcept;
  ~Multigrid();

  /// Lays out the levels. `free` has a plane per channel, 1 at unknowns and 0 elsewhere; it must stay as it
  /// is until the next call.
  void prepare(Tape& tape, const Grid& grid, StencilShape shape, const float* free, Shortcuts shortcuts = {});
  /// Whether the last `prepare` kept the levels' memory, and zeroed just their domains' dropped chunks.
  [[nodiscard]] bool was_kept() const { return was_kept_; }

  /// The finest operator. Fill in each unknown's ground and couplings, then call `factor`.
  [[nodiscard]] Stencil& stencil() const;
  [[nodiscard]] const Domain& domain() const;

  /// Sets each pixel's coupling to itself to -A_pp.
  void sum_diagonal();
  /// Builds the coarse operators from the couplings, those of pixels to themselves included.
  void factor();

  /// After `factor`: the vector of 1 / the finest smoother's diagonal.
  [[nodiscard]] const float* softness() const;

  /// Vectors of one plane per channel. `cycle` keeps the input, and the output is zero at fixed pixels.
  [[nodiscard]] float* input() const;
  [[nodiscard]] float* output() const;
  void cycle();

 private:
  class Level;

  PlaneMemory finest_memory_;
  PlaneMemory coarse_memory_;
  float* finest_ = nullptr;
  float* coarse_ = nullptr;
  std::tuple<Grid, StencilShape, Device, int> layout_{};
  bool was_kept_ = false;
  std::vector<std::unique_ptr<Level>> levels_;
  std::size_t depth_ = 0;  // Levels in use; the rest keep their programs' memory for later.
  Program diagonal_;
};

}  // namespace mendfield::linear
