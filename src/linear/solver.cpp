#include "linear/solver.h"

#include <utility>

#include "linear/tape_kernels.h"

namespace mendfield::linear {

void Solver::prepare(const Grid& grid, StencilShape shape, const float* free, CoarsePixels* coarse,
                     Tape& tape, Shortcuts shortcuts) {
  multigrid_.prepare(tape, grid, shape, free, shortcuts);
  coarse_ = coarse;
  const int vectors = coarse != nullptr ? 3 : 2;
  if (multigrid_.was_kept()) {
    vectors_.keep_or_reset(grid, vectors * shape.channels, tape.device());
    multigrid_.domain().clear_dropped(vectors_[0], vectors);
  } else {
    vectors_.reset(grid, vectors * shape.channels, tape.device());
  }
  if (!state_.address() || state_.device() != tape.device()) {
    state_.zeroed(tape.device(), 1);
    iterations_taken_ = 0;
  }

  const Stencil& a = stencil();
  multiply_.reset(grid);
  for (int part = 0; part < a.parts(); ++part) {
    const Node p = Stencil::node_of(part);
    const std::ptrdiff_t at = a.at(p);
    multiply_.add_step({Form::difference, product() + at, a.ground() + at, free + at, direction() + at});
    a.for_neighbours(p, [&](Node q) {
      if (q != p) multiply_.add_term({a.coupling(p, q), direction() + a.at(q)});
    });
  }
}

void Solver::factor() {
  multigrid_.sum_diagonal();
  if (coarse_ != nullptr) return coarse_->factor(multigrid_);
  multigrid_.factor();
}

void Solver::queue_solve(float* x, const SolveLimits& limits) {
  constexpr Offset kOnce{1, 1};
  const Domain& domain = multigrid_.domain();
  Tape& tape = domain.tape();
  auto* state = static_cast<SolveState*>(state_.address().opaque());
  float* residual = rhs();
  const float* preconditioned = multigrid_.output();
  if (coarse_ != nullptr) coarse_->remove_reaction(residual);
  tape.run(kOnce, StartSolve{state, limits});
  tape.repeat_until(&state->stopped, [&] {
    coarse_ != nullptr ? coarse_->precondition(residual, multigrid_) : multigrid_.cycle();
    domain.dot(residual, preconditioned, &state->energy);
    tape.run(kOnce, ChooseDirection{state, limits});
    if (tape.leaves(&state->stopped)) return;

    domain.blend({1}, preconditioned, {1, &state->kept}, direction());
    domain.run(multiply_);
    if (coarse_ != nullptr) coarse_->add_product(direction(), product());
    domain.dot(direction(), product(), &state->curvature);
    tape.run(kOnce, ChooseLength{state});
    domain.blend({1, &state->length}, direction(), {1}, x);
    domain.blend({-1, &state->residual_length}, product(), {1}, residual, Reads::own_place);
  });
}

SolveState Solver::fetch_state() {
  SolveState state{};
  state_.download({&state, 1});
  return state;
}

SolveReport Solver::solve(float* x, const SolveLimits& limits) {
  queue_solve(x, limits);
  multigrid_.domain().tape().play();
  const SolveState state = fetch_state();
  return {state.iterations, state.converged};
}

int Solver::take_iterations() {
  if (!state_.address()) return 0;
  const unsigned all = fetch_state().all_iterations;
  return static_cast<int>(all - std::exchange(iterations_taken_, all));
}

}  // namespace mendfield::linear
