#include "linear/coarse_pixels.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace mendfield::linear {
namespace {

void negate(Image<float>& image) {
  for (float& value : image.elements()) value = -value;
}

Cells cells_of(const Multigrid& multigrid, ChunkSpan chunks) {
  return {chunks, kParts, multigrid.stencil().grid().part_size()};
}

}  // namespace

void CoarsePixels::prepare(const Grid& grid, const Measurements& measurements) {
  grid_ = grid;
  measurements_ = &measurements;
  const Footprints::Layout layout{measurements.measured_size(), measurements.size, measurements.footprint};
  if (!footprints_ || footprints_->layout() != layout) footprints_.emplace(layout);

  const auto precisions = measurements.precision.elements();
  any_free_ = std::ranges::any_of(precisions, [](float precision) { return precision != kExact; });
  any_noisy_ =
      std::ranges::any_of(precisions, [](float precision) { return precision > 0 && precision != kExact; });
  if (!any_free_) return;
  coarse_grid_ = Grid(layout.coarse_size.y, layout.coarse_size.x, StencilShape{}.reach());
  seen_.assign(layout.coarse_size.y, layout.coarse_size.x);
  std::ranges::transform(precisions, seen_.elements().begin(),
                         [](float p) { return p == kExact ? 0.0F : 1.0F; });
  coarse_free_.reset(coarse_grid_, 1);
  coarse_grid_.store(seen_, coarse_free_[0]);
  coarse_.prepare(coarse_grid_, {}, coarse_free_[0]);
}

template <class Change>
void CoarsePixels::change_seen(const Change& change) {
  const auto seen = seen_.elements();
  const auto values = measurements_->values.elements();
  const auto precisions = measurements_->precision.elements();
  for (std::size_t i = 0; i < seen.size(); ++i) {
    seen[i] = change(seen[i], values[i], precisions[i] == kExact ? 0.0F : precisions[i], i);
  }
}

void CoarsePixels::interpolate(const Image<float>& filled, float* x) {
  grid_.fill(0, x);
  seen_ = filled;
  footprints_->add_interpolated(grid_, seen_, x);
}

void CoarsePixels::meet_constraints(float* x) {
  footprints_->measure(grid_, x, seen_);
  const auto precisions = measurements_->precision.elements();
  change_seen([&](float seen, float value, float /*precision*/, std::size_t i) {
    return precisions[i] == kExact ? value - seen : 0;
  });
  footprints_->add_interpolated(grid_, seen_, x);
}

void CoarsePixels::add_pull(const float* x, const Image<float>* normals, float* rhs) {
  if (!any_noisy_) return;
  footprints_->measure(grid_, x, seen_);
  change_seen([&](float seen, float value, float precision, std::size_t i) {
    return precision * (value - seen) +
           (normals != nullptr ? std::sqrt(precision) * normals->elements()[i] : 0);
  });
  footprints_->add_measure_transposed(grid_, seen_, rhs);
}

void CoarsePixels::add_product(const float* x, float* out) {
  if (!any_noisy_) return;
  footprints_->measure(grid_, x, seen_);
  change_seen(
      [](float seen, float /*value*/, float precision, std::size_t /*i*/) { return precision * seen; });
  footprints_->add_measure_transposed(grid_, seen_, out);
}

double CoarsePixels::energy(const float* x) {
  double sum = 0;
  footprints_->measure(grid_, x, seen_);
  change_seen([&](float seen, float value, float precision, std::size_t /*i*/) {
    sum += 0.5 * precision * (value - seen) * (value - seen);
    return seen;
  });
  return sum;
}

void CoarsePixels::factor(Multigrid& fine) {
  float* negated_diagonal = fine.stencil().coupling({}, {});
  if (any_free_) {
    footprints_->measure(grid_, negated_diagonal, seen_);
    factor_coarse();
  }
  // Without a fixed pixel M would be singular. This limits its reach to a few footprints.
  constexpr float kScreening = 0.6F;
  const float screening = kScreening / footprints_->area();
  fine.chunks().for_each([&](ChunkSpan chunks) {
    blend(cells_of(fine, chunks), screening, negated_diagonal, 1, negated_diagonal);
  });
  fine.factor();
  find_give(fine);
}

void CoarsePixels::find_give(const Multigrid& fine) {
  // In a footprint of even stiffness, V takes back 1 / (1 + this) of a move.
  constexpr float kEvenShare = 8;
  footprints_->measure_magnitude(grid_, fine.stencil().coupling({}, {}), seen_);
  footprints_->measure_magnitude(grid_, fine.softness(), give_);
  const float area = footprints_->area();
  std::ranges::transform(
      give_.elements(), seen_.elements(), give_.elements().begin(),
      [&](float softness, float diagonal) { return -area / (softness + kEvenShare / std::abs(diagonal)); });
}

void CoarsePixels::scale_by_give() {
  std::ranges::transform(seen_.elements(), give_.elements(), seen_.elements().begin(), std::multiplies());
}

void CoarsePixels::factor_coarse() {
  // A membrane's energy does not change with the scale, so coarse couplings are the fine ones' local mean.
  constexpr float kCouplingPerDiagonal = 0.3F;
  constexpr float kLeastCoupling = 1e-8F;
  const Stencil& stencil = coarse_.stencil();
  for (int y = 0; y < seen_.height(); ++y) {
    for (int x = 0; x < seen_.width(); ++x) {
      const Site p{0, corner_of(part_of({y, x}))};
      const int cell = coarse_grid_.cell(y / 2, x / 2);
      const float precision = measurements_->precision(y, x);
      stencil.ground()[coarse_grid_.index(y, x)] = precision == kExact ? 0 : precision;
      for (const Offset step : {Offset{0, 1}, Offset{1, 0}}) {
        if (y + step.y == seen_.height() || x + step.x == seen_.width()) continue;
        const float diagonal = std::abs(seen_(y, x) + seen_(y + step.y, x + step.x)) / 2;
        stencil.coupling(p, {0, p.pixel + step})[cell] = kCouplingPerDiagonal * diagonal + kLeastCoupling;
      }
    }
  }
  coarse_.sum_diagonal();
  coarse_.factor();
}

void CoarsePixels::precondition(const float* residual, Multigrid& fine) {
  footprints_->interpolate_transposed(grid_, residual, seen_);
  if (any_free_) {
    coarse_grid_.store(seen_, coarse_.input());
    coarse_.cycle();
    coarse_grid_.load(coarse_.output(), correction_);
  }
  negate(seen_);
  fine.chunks().for_each(
      [&](ChunkSpan chunks) { blend(cells_of(fine, chunks), 1, residual, 0, fine.input()); });
  footprints_->add_measure_transposed(grid_, seen_, fine.input());
  footprints_->measure(grid_, fine.input(), seen_, fine.softness());
  scale_by_give();
  footprints_->add_measure_transposed(grid_, seen_, fine.input());

  fine.cycle();

  footprints_->measure(grid_, fine.output(), seen_);
  scale_by_give();
  footprints_->add_measure_transposed(grid_, seen_, fine.output(), fine.softness());
  footprints_->measure(grid_, fine.output(), seen_);
  change_seen([&](float seen, float /*value*/, float /*precision*/, std::size_t i) {
    return (any_free_ ? correction_.elements()[i] : 0) - seen;
  });
  footprints_->add_interpolated(grid_, seen_, fine.output());
}

void CoarsePixels::remove_reaction(float* residual) {
  footprints_->interpolate_transposed(grid_, residual, seen_);
  const auto precisions = measurements_->precision.elements();
  change_seen([&](float seen, float /*value*/, float /*precision*/, std::size_t i) {
    return precisions[i] == kExact ? -seen : 0;
  });
  footprints_->add_measure_transposed(grid_, seen_, residual);
}

}  // namespace mendfield::linear
