#include "linear/solver.h"

#include <algorithm>

namespace mendfield::linear {

void Solver::prepare(const Grid& grid, StencilShape shape, const float* free, CoarsePixels* coarse) {
  multigrid_.prepare(grid, shape, free);
  coarse_ = coarse;
  vectors_.reset(grid, coarse != nullptr ? 3 : 2 * shape.channels);

  const Stencil& a = stencil();
  multiply_.reset(grid);
  for (int part = 0; part < a.parts(); ++part) {
    const Site p = Stencil::site_of(part);
    const std::ptrdiff_t at = a.at(p);
    multiply_.add_step({Form::difference, product() + at, a.ground() + at, free + at, direction() + at});
    a.for_neighbours(p, [&](Site q) {
      if (q != p) multiply_.add_term({a.coupling(p, q), direction() + a.at(q)});
    });
  }
}

Cells Solver::cells(ChunkSpan chunks) const {
  return {chunks, stencil().parts(), stencil().grid().part_size()};
}

void Solver::factor() {
  multigrid_.sum_diagonal();
  if (coarse_ != nullptr) return coarse_->factor(multigrid_);
  multigrid_.factor();
}

double Solver::inner_product(const float* a, const float* b) const {
  return chunks().sum([&](ChunkSpan piece) { return dot(cells(piece), a, b); });
}

SolveReport Solver::solve(float* x, const SolveLimits& limits) {
  float* residual = rhs();
  const float* preconditioned = multigrid_.output();
  if (coarse_ != nullptr) coarse_->remove_reaction(residual);
  double target = 0;
  double previous_energy = 0;
  for (int iteration = 0; iteration < limits.iterations; ++iteration) {
    coarse_ != nullptr ? coarse_->precondition(residual, multigrid_) : multigrid_.cycle();
    const double energy = inner_product(residual, preconditioned);
    if (iteration == 0)
      target = std::max({limits.relative * limits.relative * energy, limits.absolute, 1e-25});
    if (!(energy > target)) return {iteration, energy <= target};

    const auto kept = static_cast<float>(iteration == 0 ? 0 : energy / previous_energy);
    chunks().for_each([&](ChunkSpan piece) { blend(cells(piece), 1, preconditioned, kept, direction()); });
    multiply_.run(chunks());
    if (coarse_ != nullptr) coarse_->add_product(direction(), product());
    const double curvature = inner_product(direction(), product());
    if (!(curvature > 0)) return {iteration, false};

    const auto length = static_cast<float>(energy / curvature);
    chunks().for_each([&](ChunkSpan piece) {
      blend(cells(piece), length, direction(), 1, x);
      if (iteration + 1 < limits.iterations) blend(cells(piece), -length, product(), 1, residual);
    });
    previous_energy = energy;
  }
  return {limits.iterations, false};
}

}  // namespace mendfield::linear
