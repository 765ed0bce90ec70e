#include "gated/multigrid_field.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compute/parallel.h"

namespace mendfield::gated {
namespace {

using linear::ChunkSpan;
using linear::kChunk;
using linear::kExact;

/// The edges that a pixel owns, in the order of the kernels' directions.
constexpr std::array<Offset, 4> kOwnEdges = {{{0, 1}, {1, -1}, {1, 0}, {1, 1}}};

/// Sorts a chunk of a row into its even and its odd pixels.
void split_chunk(const float* __restrict pixels, float* __restrict even, float* __restrict odd) {
  for (std::ptrdiff_t i = 0; i < kMaxLanes / 2; ++i) {
    even[i] = pixels[2 * i];
    odd[i] = pixels[2 * i + 1];
  }
}

}  // namespace

void MultigridField::prepare(const Scene& scene, std::span<const StageDescription> stages, int first_stage,
                             bool training) {
  scene_ = &scene;
  halvings_ = stages.front().halvings;
  first_stage_ = first_stage;
  gates_set_trust_ = stages.front().outputs.trust >= 0;
  const auto reads = [&](Feature feature) {
    return std::ranges::any_of(stages, [&](const auto& stage) { return stage.first_channel(feature) >= 0; });
  };
  const bool predicts_errors = stages.back().solver == SolverKind::none;
  const bool guesses = first_stage == 0 || reads(Feature::gap) || reads(Feature::departure);
  const bool fits_planes = reads(Feature::slopes);
  const Raster& raster = scene.raster(halvings_);
  evidence_ = scene.evidence(halvings_);
  store_.lay_out(Device::cpu, [&] {
    evidence_.first_guess = store_.take(raster, guesses ? 1 : 0);
    evidence_.surroundings = store_.take(raster, predicts_errors ? Surroundings::kChannels : 0);
    if (scene.is_coarse()) {
      evidence_.noise = store_.take(raster, scene.measurements().noise.channels);
    } else {
      evidence_.gap = store_.take(raster, guesses ? 1 : 0);
      evidence_.slopes = store_.take(raster, fits_planes ? linear::SlopeField::kChannels : 0);
    }
  });
  grid_ = linear::Grid(raster.height, raster.width, kMargin);
  planes_.reset(grid_, predicts_errors || training ? kPlaneCount : kScratch);
  grid_.fill(1, planes_[kInside]);
  read_measurements();
  if (scene.is_coarse()) {
    grid_.fill(1, planes_[kFree]);
    coarse_.prepare(grid_, measured_);
    if (guesses) guess_from_coarse();
    if (evidence_.noise) spread_coarse_noise();
  } else {
    mark_free_pixels();
    if (guesses) guess_from_pixels();
    if (fits_planes) fit_slopes();
  }

  solver_count_ = training ? static_cast<int>(stages.size()) : 1;
  if (std::ssize(solvers_) < solver_count_) solvers_.resize(solver_count_);
  for (int i = 0; i < solver_count_; ++i) {
    solvers_[i].prepare(grid_, {}, planes_[kFree], scene.is_coarse() ? &coarse_ : nullptr);
    if (scene.is_coarse() || scene.has_fixed_pixels() || gates_set_trust_) continue;
    grid_.store(measured_.precision, solvers_[i].stencil().ground());
  }
}

void MultigridField::read_measurements() {
  const Evidence& given = scene_->is_coarse() ? scene_->measurements() : evidence_;
  const Raster& raster = scene_->is_coarse() ? scene_->measured_raster() : scene_->raster(halvings_);
  measured_.size = {grid_.height(), grid_.width()};
  measured_.footprint = scene_->footprint();
  if (measured_.measured_size() != Offset{raster.height, raster.width}) {
    measured_.values.assign(raster.height, raster.width);
    measured_.precision.assign(raster.height, raster.width);
  }
  const double known = parallel_sum(raster.height, 16, [&](std::int64_t begin, std::int64_t end) {
    int count = 0;
    for (int y = static_cast<int>(begin); y < end; ++y) {
      std::copy_n(given.measured.host_row(0, 0, y), raster.width, measured_.values.row(y));
      const std::span coverage(given.coverage.host_row(0, 0, y), raster.width);
      float* precision = measured_.precision.row(y);
      std::ranges::transform(coverage, precision, [](float share) { return share > 0 ? kExact : 0; });
      for (const float share : coverage) count += share > 0 ? 1 : 0;
      for (int x = 0; given.noise && x < raster.width; ++x) {
        const float noise = given.noise.host_row(0, 0, y)[x];
        if (noise > 0) precision[x] = linear::noisy_precision(noise);
      }
    }
    return static_cast<double>(count);
  });
  const std::ptrdiff_t two_thirds = raster.pixel_count() * 2 / 3;
  only_holes_ = scene_->has_fixed_pixels() && known > static_cast<double>(two_thirds);
}

void MultigridField::mark_free_pixels() {
  if (gates_set_trust_ && !scene_->has_fixed_pixels()) return grid_.fill(1, planes_[kFree]);
  const int width = grid_.width();
  parallel_rows(grid_.height(), width, [&](int y) {
    thread_local std::vector<float> row;
    row.resize(width);
    const float* precision = measured_.precision.row(y);
    const float* coverage = evidence_.coverage.host_row(0, 0, y);
    for (int x = 0; x < width; ++x) row[x] = precision[x] == kExact ? 0 : 1;
    // At a coarser scale, a pixel is fixed only if measurements cover all of it.
    for (int x = 0; halvings_ > 0 && x < width; ++x) row[x] = coverage[x] < 1 ? 1 : row[x];
    grid_.store_row(row.data(), y, planes_[kFree]);
  });
}

void MultigridField::guess_from_pixels() {
  using linear::PushPull;
  const Image<float>& guess = push_pull_.run(measured_);
  const int width = grid_.width();
  parallel_rows(grid_.height(), width, [&](int y) {
    const float* precision = measured_.precision.row(y);
    const float* values = measured_.values.row(y);
    const float* guesses = guess.row(y / 2);
    float* start = evidence_.first_guess.host_row(0, 0, y);
    float* gap = evidence_.gap.host_row(0, 0, y);
    for (std::ptrdiff_t x = 0; x < width; x += 2, guesses += PushPull::kChannels) {
      start[x] = start[x + 1] = guesses[PushPull::kValue];
      gap[x] = gap[x + 1] = guesses[PushPull::kGap];
    }
    for (int x = 0; x < width; ++x) start[x] = precision[x] > 0 ? values[x] : start[x];
    grid_.store_row(start, y, planes_[kEstimate]);
  });
}

void MultigridField::fit_slopes() {
  using linear::SlopeField;
  const Image<float>& slopes = slopes_.run(measured_);
  parallel_rows(grid_.height(), grid_.width(), [&](int y) {
    for (int c = 0; c < SlopeField::kChannels; ++c) {
      for (int block = 0; block < slopes.width(); ++block) {
        std::fill_n(evidence_.slopes.host_row(c, 0, y) + std::ptrdiff_t{block} * SlopeField::kBlock,
                    SlopeField::kBlock, slopes(y / SlopeField::kBlock, block, c));
      }
    }
  });
}

void MultigridField::start_from(const PlaneView& estimate) {
  store(estimate, planes_[kEstimate]);
  if (!scene_->is_coarse()) return;
  coarse_.meet_constraints(planes_[kEstimate]);
  load(planes_[kEstimate], estimate);
}

void MultigridField::start_backward(const PlaneView& by_estimate) {
  if (!scene_->is_coarse()) return;
  store(by_estimate, planes_[kScratch]);
  coarse_.remove_reaction(planes_[kScratch]);
  load(planes_[kScratch], by_estimate);
}

void MultigridField::guess_from_coarse() {
  coarse_.interpolate(measured_.values, planes_[kEstimate]);
  load(planes_[kEstimate], evidence_.first_guess);
}

/// The gates see one deviation: that of the noisy coarse pixels' mean precision.
void MultigridField::spread_coarse_noise() {
  double sum = 0;
  double noisy = 0;
  for (const float precision : measured_.precision.elements()) {
    sum += precision == kExact ? 0 : precision;
    noisy += precision == kExact ? 0 : 1;
  }
  const auto noise = static_cast<float>(sum > 0 ? std::sqrt(noisy / sum) : 0);
  for (int y = 0; y < grid_.height(); ++y)
    std::fill_n(evidence_.noise.host_row(0, 0, y), grid_.width(), noise);
}

void MultigridField::take_row(int stage, const Field& field, const Row& row) {
  const linear::Solver& own = solver(stage);
  const int cell = grid_.cell(row.y / 2, 0);
  const Offset even{row.y % 2, 0};
  const Offset odd{row.y % 2, 1};
  const auto take = [&](const float* pixels, float* even_cells, float* odd_cells) {
    for (const int x : row.columns)
      split_chunk(pixels + x, even_cells + cell + x / 2, odd_cells + cell + x / 2);
  };
  for (int d = 0; d < 4; ++d) {
    take(field.weights.host_row(d, 0, row.y), own.stencil().coupling({0, even}, {0, even + kOwnEdges[d]}),
         own.stencil().coupling({0, odd}, {0, odd + kOwnEdges[d]}));
  }
  take(field.system.host_row(0, 0, row.y), own.rhs() + grid_.at(even), own.rhs() + grid_.at(odd));
  if (!gates_set_trust_) return;
  float* ground = own.stencil().ground();
  take(field.system.host_row(1, 0, row.y), ground + grid_.at(even), ground + grid_.at(odd));
}

/// Each stage starts from the one before, so a few iterations are enough. Overlapping footprints need more.
linear::SolveLimits MultigridField::limits(const StageDescription& description) const {
  const bool overlapping = scene_->is_coarse() && scene_->footprint() == linear::FootprintShape::bicubic;
  return {.iterations = description.steps * (overlapping ? 2 : 1), .relative = description.tolerance};
}

int MultigridField::solve(int stage, const StageDescription& description, bool is_last,
                          const PlaneView& solution) {
  linear::Solver& own = solver(stage);
  own.factor();
  if (scene_->is_coarse()) coarse_.add_pull(planes_[kEstimate], nullptr, own.rhs());
  linear::SolveLimits short_limits = limits(description);
  // Holes in a frame that is mostly measured are close to their solution from the start.
  if (only_holes_ && !is_last) --short_limits.iterations;
  const int iterations = own.solve(planes_[kEstimate], short_limits).iterations;
  // The first stage has not yet committed to edges, so its random walks still reach every surface in
  // question.
  if (stage == first_stage_ && evidence_.surroundings && !scene_->is_coarse())
    solve_walk_variance(own, limits(description));
  if (description.clamps_ringing) clamp_ringing(own);
  load(planes_[kEstimate], solution);
  return iterations;
}

/// A^-1 of the sum over q of w (x_q - x_p)^2 is the variance of the measurement at which a random walk from p
/// ends, when x is their mean.
void MultigridField::solve_walk_variance(linear::Solver& solver, const linear::SolveLimits& limits) {
  const linear::Stencil& stencil = solver.stencil();
  solver.chunks().for_each([&](ChunkSpan chunks) {
    for (int part = 0; part < linear::kParts; ++part) {
      const linear::Site p = linear::Stencil::site_of(part);
      const float* own = planes_[kEstimate] + stencil.at(p);
      float* __restrict sums = solver.rhs() + stencil.at(p);
      for (const int chunk : chunks) std::fill_n(sums + chunk, kChunk, 0.0F);
      stencil.for_neighbours(p, [&](linear::Site q) {
        const float* weights = stencil.coupling(p, q);
        const float* other = planes_[kEstimate] + stencil.at(q);
        for (const std::ptrdiff_t chunk : chunks) {
          for (auto i = chunk; i < chunk + kChunk; ++i)
            sums[i] += weights[i] * (other[i] - own[i]) * (other[i] - own[i]);
        }
      });
    }
  });
  solver.solve(planes_[kScratch], limits);
  load(planes_[kScratch], evidence_.surroundings.slice(Surroundings::kWalkVariance));
}

/// Clamps a free pixel between two opposite neighbours, if it lies beyond them by less than half of their own
/// step. That is ringing beside an edge; a thin object stands out from like neighbours, and stays.
void MultigridField::clamp_ringing(const linear::Solver& solver) {
  // A pixel's neighbours are all in other parts, so each part can change in place.
  for (int part = 0; part < linear::kParts; ++part) {
    const Offset p = linear::corner_of(part);
    solver.chunks().for_each([&](ChunkSpan chunks) {
      for (const Offset step : kOwnEdges) {
        const auto at = [&](Plane plane, Offset offset) { return planes_[plane] + grid_.at(p + offset); };
        float* __restrict x = at(kEstimate, {});
        const std::array values = {at(kEstimate, step), at(kEstimate, -step)};
        const std::array masks = {at(kFree, {}), at(kInside, step), at(kInside, -step)};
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

void MultigridField::measure_surroundings(const PlaneView& estimate) {
  surroundings_.measure(scene_->raster(), estimate, evidence_.surroundings);
}

void MultigridField::solve_adjoint(int stage, const StageDescription& description,
                                   const PlaneView& by_solution, const PlaneView& adjoint,
                                   const PlaneView& by_proposal) {
  linear::Solver& own = solver(stage);
  float* scratch = planes_[kScratch];
  store(by_solution, own.rhs());
  std::fill_n(scratch, grid_.plane_size(), 0.0F);
  // This solve starts from zero, so it takes one more iteration.
  own.solve(scratch, {limits(description).iterations + 1, description.tolerance});
  load(scratch, adjoint);
  if (!scene_->is_coarse()) return;
  std::fill_n(own.rhs(), grid_.plane_size(), 0.0F);
  coarse_.add_product(scratch, own.rhs());
  for (int y = 0; y < grid_.height(); ++y) {
    for (int x = 0; x < grid_.width(); ++x) by_proposal.host_row(0, 0, y)[x] -= own.rhs()[grid_.index(y, x)];
  }
}

}  // namespace mendfield::gated
