#include "gated/multigrid_solver.h"

#include "core/check.h"

namespace mendfield::gated {
namespace {

/// In the order of `system_planes`.
PlaneView plane_of(const StageField& field, int i) {
  return i < 4 ? field.weights.slice(i) : field.system.slice(i - 4);
}

}  // namespace

const SolverKind kMultigrid{
    .name = "multigrid",
    .make = []() -> std::unique_ptr<FieldSolver> { return std::make_unique<MultigridSolver>(); },
    .check =
        [](const StageDescription& stage, bool coarse, bool logarithmic) {
          require(!stage.clamps_ringing, "multigrid does not clamp ringing");
          MultigridSolver::check(stage, coarse, logarithmic);
        },
    // Coarse measurements would fix nearly all of a grid that is hardly finer than they are.
    .least_fineness = 1.5F,
    .refines = true,
    .follows_guesses = true};

void MultigridSolver::check(const StageDescription& stage, bool coarse, bool logarithmic) {
  require(stage.outputs.choice < 0, "multigrid has no use for the output 'choice'");
  require(!stage.features.has(Feature::block_misfit), "multigrid does not supply 'block_misfit'");
  require(!coarse || stage.outputs.trust < 0, "multigrid has no trust for coarse measurements");
  require(!coarse || !logarithmic,
          "multigrid meets a mean by a linear constraint, so its levels cannot be logarithms");
}

Evidence MultigridSolver::prepare(const StagePlace& place, FieldSolver* before) {
  place_ = place;
  const auto* earlier = dynamic_cast<MultigridSolver*>(before);
  scale_ = place.frees_anew() ? &own_scale_ : earlier->scale_;
  system_ = place.starts_scale() || place.training ? &own_system_ : earlier->system_;
  if (scale_ == &own_scale_) own_scale_.prepare(place, earlier != nullptr ? earlier->scale_ : nullptr);
  if (!place.refines()) prepare_system();
  return scale_->evidence();
}

void MultigridSolver::prepare_system() {
  if (!place_.frees_anew() && !place_.training) return;
  system_->prepare(scale_->grid(), {}, scale_->free(), scale_->coarse(), *place_.tape,
                   {place_.refines() ? place_.description().grids : linear::kAllLevels, has_ground()});
}

void MultigridSolver::take_planes(PlaneStore& store, int /*band*/, bool /*windows*/) {
  solution_ = store.take(place_.raster(), place_.training && ends_refining_coarse() ? 1 : 0);
}

void MultigridSolver::store(const PlaneView& view, float* plane) const {
  linear::store(*place_.tape, scale_->grid(), view.pixels(place_.raster()), plane);
}

void MultigridSolver::load(const float* plane, const PlaneView& view) const {
  linear::load(*place_.tape, scale_->grid(), plane, view.pixels(place_.raster()));
  place_.tape->play();
}

/// An estimate from a smaller scale is first made to meet the exact coarse pixels.
void MultigridSolver::start(const PlaneView& estimate) {
  if (place_.starts_refining()) scale_->free_unheld();
  if (place_.refines()) prepare_system();
  if (place_.index == 0 || !place_.frees_anew()) return;
  store(estimate, scale_->estimate());
  if (scale_->coarse() == nullptr || !place_.starts_scale()) return;
  scale_->coarse()->meet_constraints(scale_->estimate());
  load(scale_->estimate(), estimate);
}

bool MultigridSolver::has_ground() const {
  const Scales& scales = *place_.scales;
  return place_.refines() || place_.description().outputs.trust >= 0 ||
         !(scales.is_coarse() || scales.has_fixed_pixels());
}

std::array<float*, 6> MultigridSolver::system_planes() const {
  const linear::Stencil& stencil = system_->stencil();
  return {stencil.couplings_to(kOwnEdges[0]),
          stencil.couplings_to(kOwnEdges[1]),
          stencil.couplings_to(kOwnEdges[2]),
          stencil.couplings_to(kOwnEdges[3]),
          system_->rhs(),
          has_ground() ? stencil.ground() : nullptr};
}

void MultigridSolver::take_rows(const FieldRows& rows, const StageField& field, const PlaneView& /*result*/) {
  const linear::Grid& grid = scale_->grid();
  if (rows.sweep.device() != Device::cpu) {
    TakeSystem kernel{grid, {}, system_planes()};
    for (int i = 0; i < 6 && kernel.to[i] != nullptr; ++i)
      kernel.from[i] = plane_of(field, i).pixels(place_.raster());
    return run_on_gpu(kernel, grid.size());
  }
  rows.sweep.for_rows({0, rows.region}, {}, [&](const Row& row) {
    const std::array<float*, 6> planes = system_planes();
    for (int i = 0; i < 6 && planes[i] != nullptr; ++i) {
      const float* pixels = plane_of(field, i).host_row(0, 0, row.y);
      float* even = planes[i] + grid.index(row.y, 0);
      float* odd = planes[i] + grid.index(row.y, 1);
      for (const int x : row.columns) linear::split_chunk(pixels + x, even + x / 2, odd + x / 2);
    }
  });
}

/// Each stage starts from the one before, so a few iterations are enough. Overlapping footprints need more.
linear::SolveLimits MultigridSolver::limits() const {
  const bool overlapping =
      place_.scales->is_coarse() && place_.scales->footprint() == linear::FootprintShape::bicubic;
  return {.iterations = place_.description().steps * (overlapping ? 2 : 1),
          .relative = place_.description().tolerance};
}

void MultigridSolver::lower_energy() {
  system_->factor();
  if (scale_->coarse() != nullptr) scale_->coarse()->add_pull(scale_->estimate(), {}, system_->rhs());
  linear::SolveLimits own_limits = limits();
  if (!place_.solves_last()) {
    // Holes in a frame that is mostly measured are close to their solution from the start.
    const std::ptrdiff_t two_thirds = place_.raster().pixel_count() * 2 / 3;
    own_limits.spares_one_if = scale_->known();
    own_limits.is_above = static_cast<double>(two_thirds);
  }
  system_->queue_solve(scale_->estimate(), own_limits);
}

void MultigridSolver::solve(const PlaneView& result) {
  lower_energy();
  if (solution_) load(scale_->estimate(), solution_);
  // What the free pixels could not meet is slight.
  if (ends_refining_coarse()) scale_->coarse()->meet_smoothly(scale_->estimate());
  load(scale_->estimate(), result);
}

void MultigridSolver::take_gradient_planes(PlaneStore& store, FieldGradients& /*gradients*/) {
  adjoint_ = store.take(place_.raster(), 1);
}

void MultigridSolver::finish_backward(const PlaneView& by_result) {
  if (!ends_refining_coarse()) return;
  scratch_.reset(scale_->grid(), 2, place_.tape->device());
  store(by_result, scratch_[0]);
  scale_->coarse()->remove_smooth_reaction(scratch_[0]);
  load(scratch_[0], by_result);
}

void MultigridSolver::solve_backward(const StageField& field, const PlaneView& result,
                                     const PlaneView& by_result, const FieldGradients& gradients) {
  const linear::Grid& grid = scale_->grid();
  const Device device = place_.tape->device();
  scratch_.reset(grid, 2, device);
  // The stages of a scale share the projection, and a later one has fitted it to its own system.
  if (place_.refines() && scale_->coarse() != nullptr) system_->factor();
  store(by_result, system_->rhs());
  // This solve starts from zero, so it takes one more iteration.
  system_->queue_solve(scratch_[0], {limits().iterations + 1, limits().relative});
  if (scale_->coarse() != nullptr) scale_->coarse()->add_product(scratch_[0], scratch_[1]);
  load(scratch_[0], adjoint_);
  if (scale_->coarse() != nullptr) {
    // Noisy coarse pixels pull on the proposal too.
    for_pixels(device, grid.size(),
               SubtractPlane{grid, scratch_[1], gradients.by_proposal.pixels(place_.raster())});
  }
  Sweep(device, place_.raster())
      .run(SolutionBackward{adjoint_, field.proposal, solution_ ? solution_ : result, gradients});
}

void MultigridSolver::start_backward(const PlaneView& /*estimate*/, const InputGradients& gradients) {
  if (!place_.starts_scale() || scale_->coarse() == nullptr) return;
  store(gradients.by_estimate, scratch_[0]);
  scale_->coarse()->remove_reaction(scratch_[0]);
  load(scratch_[0], gradients.by_estimate);
}

}  // namespace mendfield::gated
