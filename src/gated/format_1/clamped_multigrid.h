// The solver of the model "gated", and of those that were adapted from it. It is multigrid that can clamp the
// ringing beside edges, and that supplies what a last stage which only predicts errors reads. It runs on the
// CPU alone.
#pragma once

#include "gated/solver.h"

namespace mendfield::gated::format_1 {

extern const SolverKind kClampedMultigrid;

}  // namespace mendfield::gated::format_1
