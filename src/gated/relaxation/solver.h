// The solver of the model "pyramid": the gate proposes a value for each pixel, and a fixed number of steps of
// Jacobi's method with momentum correct it. Each step reaches one pixel farther, so all run row by row.
#pragma once

#include "gated/solver.h"

namespace mendfield::gated::relaxation {

extern const SolverKind kRelaxation;

}  // namespace mendfield::gated::relaxation
