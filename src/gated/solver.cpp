#include "gated/solver.h"

#include "core/check.h"
#include "gated/format_1/clamped_multigrid.h"
#include "gated/multigrid_solver.h"
#include "gated/relaxation/solver.h"

namespace mendfield::gated {

const SolverKind& solver_named(std::string_view name) {
  for (const SolverKind* kind : {&kMultigrid, &relaxation::kRelaxation, &format_1::kClampedMultigrid}) {
    if (kind->name == name) return *kind;
  }
  refuse("the solver '{}' is unknown; upgrade mendfield", name);
}

}  // namespace mendfield::gated
