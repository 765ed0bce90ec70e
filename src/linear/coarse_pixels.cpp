#include "linear/coarse_pixels.h"

#include "linear/tape_kernels.h"

namespace mendfield::linear {

template <Change kChange>
void CoarsePixels::change_seen(Pixels<const float> other) {
  // Whatever wrote `seen_` did so place by place, but the last one to read it may have looked anywhere.
  const bool overwrites = kChange == Change::copy || kChange == Change::mark_free;
  tape_->run(seen_.size, ChangeSeen<kChange>{measurements_.values, measurements_.precision, other, seen_},
             overwrites ? Reads::anywhere : Reads::own_place);
}

void CoarsePixels::prepare(const Grid& grid, const MeasurementView& measurements, Tape& tape) {
  tape_ = &tape;
  grid_ = grid;
  measurements_ = measurements;
  const Offset size = measurements.values.size;
  const Footprints::Layout layout{&tape, tape.device(), size, measurements.size, measurements.footprint};
  if (!footprints_ || footprints_->layout() != layout) footprints_.emplace(layout);
  const Pixels<float> all = memory_.uninitialised(tape.device(), {3 * size.y, size.x});
  seen_ = all.part({}, size);
  give_ = all.part({size.y, 0}, size);
  correction_ = measurements.any_free ? all.part({2 * size.y, 0}, size) : Pixels<float>{};
  openness_ = nullptr;
  open_give_ = all.part({2 * size.y, 0}, size);

  if (!measurements.any_free) return;
  coarse_grid_ = Grid(size.y, size.x, StencilShape{}.reach());
  coarse_free_.reset(coarse_grid_, 1, tape.device());
  change_seen<Change::mark_free>();
  store(tape, coarse_grid_, seen_, coarse_free_[0]);
  coarse_.prepare(tape, coarse_grid_, {}, coarse_free_[0]);
}

void CoarsePixels::interpolate(Pixels<const float> filled, float* x) {
  fill(*tape_, grid_, 0, x);
  change_seen<Change::copy>(filled);
  footprints_->add_interpolated(grid_, seen_, x);
}

void CoarsePixels::restrict_to(const float* openness) {
  // A footprint's misfit is not heaped on less than about this many pixels.
  constexpr float kFewestPixels = 1.5F;
  openness_ = openness;
  footprints_->measure(grid_, openness, open_give_);
  tape_->run(open_give_.size,
             InvertShare{footprints_->area(), kFewestPixels / footprints_->area(), open_give_});
}

void CoarsePixels::take_back(Pixels<const float> give, const float* in, const float* in_weights, float* out,
                             const float* out_weights, const Chunks* chunks) {
  footprints_->measure(grid_, in, seen_, {in_weights, chunks});
  change_seen<Change::scale>(give);
  footprints_->add_measure_transposed(grid_, seen_, out, {out_weights, chunks});
}

void CoarsePixels::meet_constraints(float* x) {
  if (openness_ == nullptr) return meet_smoothly(x);
  footprints_->measure(grid_, x, seen_);
  change_seen<Change::exact_misfit>();
  change_seen<Change::negate>();
  change_seen<Change::scale>(open_give_);
  footprints_->add_measure_transposed(grid_, seen_, x, {openness_, nullptr});
}

void CoarsePixels::meet_smoothly(float* x) {
  footprints_->measure(grid_, x, seen_);
  change_seen<Change::exact_misfit>();
  footprints_->add_interpolated(grid_, seen_, x);
}

void CoarsePixels::add_pull(const float* x, Pixels<const float> normals, float* rhs) {
  if (!measurements_.any_noisy) return;
  footprints_->measure(grid_, x, seen_);
  change_seen<Change::pull>(normals);
  footprints_->add_measure_transposed(grid_, seen_, rhs);
}

void CoarsePixels::add_product(const float* x, float* out) {
  if (!measurements_.any_noisy) return;
  footprints_->measure(grid_, x, seen_);
  change_seen<Change::weigh>();
  footprints_->add_measure_transposed(grid_, seen_, out);
}

double CoarsePixels::energy(const float* x) {
  footprints_->measure(grid_, x, seen_);
  double sum = 0;
  for (int y = 0; y < seen_.size.y; ++y) {
    for (int column = 0; column < seen_.size.x; ++column) {
      const float precision = measurements_.precision(y, column);
      const float misfit = measurements_.values(y, column) - seen_(y, column);
      if (precision != kExact) sum += 0.5 * precision * misfit * misfit;
    }
  }
  return sum;
}

void CoarsePixels::factor(Multigrid& fine) {
  if (openness_ != nullptr) {
    fine.factor();
    footprints_->measure(grid_, fine.softness(), give_, {nullptr, &fine.domain().chunks()});
    return tape_->run(give_.size, InvertShare{footprints_->area(), 1e-12F, give_});
  }
  float* negated_diagonal = fine.stencil().coupling({}, {});
  if (measurements_.any_free) {
    footprints_->measure(grid_, negated_diagonal, seen_);
    factor_coarse();
  }
  // Without a fixed pixel M would be singular. This limits its reach to a few footprints.
  constexpr float kScreening = 0.6F;
  fine.domain().blend({kScreening / footprints_->area()}, negated_diagonal, {1}, negated_diagonal);
  fine.factor();
  footprints_->measure_magnitude(grid_, negated_diagonal, seen_);
  footprints_->measure_magnitude(grid_, fine.softness(), give_);
  tape_->run(give_.size, FindGive{footprints_->area(), seen_, give_});
}

void CoarsePixels::factor_coarse() {
  const Stencil& stencil = coarse_.stencil();
  tape_->run(seen_.size, CoupleCoarsePixels{coarse_grid_, measurements_.precision, seen_, stencil.ground(),
                                            stencil.couplings_to({0, 1}), stencil.couplings_to({1, 0})});
  coarse_.sum_diagonal();
  coarse_.factor();
}

void CoarsePixels::precondition(const float* residual, Multigrid& fine) {
  fine.domain().blend({1}, residual, {0}, fine.input());
  if (openness_ != nullptr) {
    const Chunks* chunks = &fine.domain().chunks();
    take_back(give_, residual, fine.softness(), fine.input(), nullptr, chunks);
    fine.cycle();
    return take_back(give_, fine.output(), nullptr, fine.output(), fine.softness(), chunks);
  }
  footprints_->interpolate_transposed(grid_, residual, seen_);
  if (measurements_.any_free) {
    store(*tape_, coarse_grid_, seen_, coarse_.input());
    coarse_.cycle();
    load(*tape_, coarse_grid_, coarse_.output(), correction_);
  }
  change_seen<Change::negate>();
  footprints_->add_measure_transposed(grid_, seen_, fine.input());
  take_back(give_, fine.input(), fine.softness(), fine.input(), nullptr);

  fine.cycle();

  take_back(give_, fine.output(), nullptr, fine.output(), fine.softness());
  footprints_->measure(grid_, fine.output(), seen_);
  change_seen<Change::subtract_from>(correction_);
  footprints_->add_interpolated(grid_, seen_, fine.output());
}

void CoarsePixels::remove_reaction(float* residual) {
  openness_ == nullptr ? remove_smooth_reaction(residual)
                       : take_back(open_give_, residual, openness_, residual, nullptr);
}

void CoarsePixels::remove_smooth_reaction(float* residual) {
  footprints_->interpolate_transposed(grid_, residual, seen_);
  change_seen<Change::reaction>();
  footprints_->add_measure_transposed(grid_, seen_, residual);
}

}  // namespace mendfield::linear
