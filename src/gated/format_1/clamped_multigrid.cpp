#include "gated/format_1/clamped_multigrid.h"

#include <algorithm>
#include <cmath>

#include "gated/format_1/surroundings.h"
#include "gated/multigrid_solver.h"

namespace mendfield::gated::format_1 {
namespace {

using linear::ChunkSpan;
using linear::kChunk;

/// A^-1 of the sum over q of w (x_q - x_p)^2 is the variance of the measurement at which a random walk from p
/// ends, when x is their mean.
void solve_walk_variance(linear::Solver& solver, const float* estimate, const linear::SolveLimits& limits,
                         float* variance) {
  const linear::Stencil& stencil = solver.stencil();
  solver.chunks().for_each([&](ChunkSpan chunks) {
    for (int part = 0; part < linear::kParts; ++part) {
      const linear::Node p = linear::Stencil::node_of(part);
      const float* own = estimate + stencil.at(p);
      float* __restrict sums = solver.rhs() + stencil.at(p);
      for (const int chunk : chunks) std::fill_n(sums + chunk, kChunk, 0.0F);
      stencil.for_neighbours(p, [&](linear::Node q) {
        const float* weights = stencil.coupling(p, q);
        const float* other = estimate + stencil.at(q);
        for (const std::ptrdiff_t chunk : chunks) {
          for (auto i = chunk; i < chunk + kChunk; ++i)
            sums[i] += weights[i] * (other[i] - own[i]) * (other[i] - own[i]);
        }
      });
    }
  });
  solver.queue_solve(variance, limits);
}

/// Clamps a free pixel between two opposite neighbours, if it lies beyond them by less than half of their own
/// step. That is ringing beside an edge; a thin object stands out from like neighbours, and stays.
void clamp_ringing(const linear::Solver& solver, const MultigridScale& scale, const float* inside) {
  // A pixel's neighbours are all in other parts, so each part can change in place.
  for (int part = 0; part < linear::kParts; ++part) {
    const Offset p = linear::corner_of(part);
    solver.chunks().for_each([&](ChunkSpan chunks) {
      for (const Offset step : kOwnEdges) {
        const auto at = [&](auto* plane, Offset offset) { return plane + scale.grid().at(p + offset); };
        float* __restrict x = at(scale.estimate(), {});
        const std::array values = {at(scale.estimate(), step), at(scale.estimate(), -step)};
        const std::array masks = {at(scale.free(), {}), at(inside, step), at(inside, -step)};
        for (const std::ptrdiff_t chunk : chunks) {
          for (auto i = chunk; i < chunk + kChunk; ++i) {
            const float low = std::min(values[0][i], values[1][i]);
            const float high = std::max(values[0][i], values[1][i]);
            const float clamped = std::min(std::max(x[i], low), high);
            const float room = masks[0][i] * masks[1][i] * masks[2][i] * (high - low);
            x[i] = 2 * std::abs(clamped - x[i]) < room ? clamped : x[i];
          }
        }
      }
    });
  }
}

class ClampedMultigrid final : public MultigridSolver {
 public:
  Evidence prepare(const StagePlace& place, FieldSolver* before) override {
    Evidence evidence = MultigridSolver::prepare(place, before);
    if (place.starts_scale()) {
      const bool predicts_errors = !place.stages.back().solves() && place.description().halvings == 0;
      store_.lay_out(Device::cpu, [&] {
        around_ = store_.take(place.raster(), predicts_errors ? Surroundings::kChannels : 0);
      });
      if (place.scales->is_coarse()) store_.clear();  // No walk ends at a coarse pixel, so its variance is 0.
    } else {
      around_ = dynamic_cast<ClampedMultigrid&>(*before).around_;
    }
    evidence.surroundings = around_;
    return evidence;
  }

  void start(const PlaneView& estimate) override {
    MultigridSolver::start(estimate);
    if (!place().description().solves()) surroundings_.measure(place().raster(), estimate, around_);
  }

 private:
  void lower_energy() override {
    MultigridSolver::lower_energy();
    const linear::Grid& grid = scale().grid();
    // The first stage has not yet committed to edges, so its random walks still reach every surface in
    // question.
    if (place().starts_scale() && around_ && !place().scales->is_coarse()) {
      plane_.reset(grid, 1);
      solve_walk_variance(system(), scale().estimate(), limits(), plane_[0]);
      grid.load(plane_[0], around_.host_row(Surroundings::kWalkVariance, 0, 0), around_.pitch);
    }
    if (!place().description().clamps_ringing) return;
    plane_.reset(grid, 1);
    grid.fill(1, plane_[0]);
    clamp_ringing(system(), scale(), plane_[0]);
  }

  PlaneStore store_;
  PlaneView around_;
  Surroundings surroundings_;
  linear::Planes plane_;
};

}  // namespace

const SolverKind kClampedMultigrid{
    .name = "clamped_multigrid",
    .make = []() -> std::unique_ptr<FieldSolver> { return std::make_unique<ClampedMultigrid>(); },
    .check = MultigridSolver::check,
    .runs_on_gpu = false,
    .least_fineness = 1.5F};

}  // namespace mendfield::gated::format_1
