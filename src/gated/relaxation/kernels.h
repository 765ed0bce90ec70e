// The arguments of relaxation's own kernels. They are built as those of gated/kernels.h are.
#pragma once

#include "gated/kernels.h"
#include "linear/axis_table.h"

namespace mendfield::gated::relaxation {

// The first guess and coarse measurements: scale-inl.h.

/// The measurement if there is one, or else the wider guess; and the gap.
struct FillFromWider {
  Evidence evidence;
  PlaneView wider;
  PlaneView out;
};

struct ResampleDown {
  linear::AxisTable table;
  PlaneView in;
  PlaneView out;
};

struct ResampleAcross {
  linear::AxisTable table;
  PlaneView in;
  PlaneView out;
};

struct ResampleBackward {
  linear::AxisTable table;
  bool down;
  PlaneView by_in;
  PlaneView by_out;
};

/// out = e^(levels / gain), the quantity that a coarse pixel averages. With `by_out` it runs backwards.
struct Exponentiate {
  Address<const Conditions> conditions;
  PlaneView levels;
  PlaneView out;
  PlaneView by_levels{};
  PlaneView by_out{};
};

/// out = measured - gain log(seen). With `by_out` it runs backwards.
struct CompareCoarse {
  Evidence coarse;
  PlaneView seen;
  PlaneView out;
  PlaneView by_seen{};
  PlaneView by_out{};
};

// The solve: solve-inl.h.

inline constexpr int kCandidates = 9;  // The ring, and then the measurement.
inline constexpr float kChoiceStart = -1;

struct Propose : StageField {};

/// Replaces the system's second plane by 1 / the whole diagonal, and 0 at fixed pixels.
struct InvertDiagonal : StageField {};

/// A step of Jacobi's method with momentum for the correction to the proposal. Earlier ones may be absent.
struct Relax {
  PlaneView weights;
  PlaneView system;
  float rate;
  float momentum;
  PlaneView before_last;
  PlaneView last;
  PlaneView out;
};

struct RelaxBackward {
  Relax forward;
  Relax gradients;  ///< The gradient by each of its planes.
};

struct Correct {
  StageInput input;
  PlaneView proposal;
  PlaneView correction;
  PlaneView out;
};

using Kernel =
    std::variant<FillFromWider, ResampleDown, ResampleAcross, ResampleBackward, Exponentiate, CompareCoarse,
                 Propose, Backward<Propose>, InvertDiagonal, Relax, RelaxBackward, Correct>;

void run_row(const Kernel& kernel, const Row& row);
void run_on_gpu(const Kernel& kernel, const Raster& raster);

}  // namespace mendfield::gated::relaxation
