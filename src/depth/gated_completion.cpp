#include "depth/gated_completion.h"

#include <cmath>

#include "compute/parallel.h"

namespace mendfield::depth {
namespace {

/// The root mean square finds the bad pixels best, and the quantile holds its share of errors best. The
/// standard deviation is a geometric mean of the first and of a Gaussian's with that quantile.
constexpr float kQuantileShare = 0.5F;
constexpr float kLogStddevsPerQuantile = 0.4977F;  // log(1.645)

}  // namespace

void GatedCompletion::run(const gated::GatedField& field, Frame& frame, const DepthOptions& options, Job& job,
                          DepthResult& result) {
  const bool two_passes = frame.is_coarse() && frame.range.known < std::ssize(frame.values().elements());
  stages_done_ = 0;
  solver_iterations_ = 0;
  stage_count_ = field.stages() * (two_passes ? 2 : 1);
  if (two_passes) fill_coarse_holes(field, frame, options, job);
  const Pass pass{two_passes ? filled_ : frame.readings, two_passes ? filled_.map.range() : frame.range,
                  frame.size(), result.depth, result.stddev};
  run_pass(field, pass, frame.photo_at(frame.size()), options, job);
  if (two_passes && options.uncertainty) {
    parallel_rows(frame.size().y, frame.size().x, [&](int y) {
      for (int x = 0; x < frame.size().x; ++x) {
        const linear::Offset coarse = frame.covering(y, x);
        if (std::isnan(frame.values()(coarse.y, coarse.x)))
          result.stddev(y, x) = std::hypot(result.stddev(y, x), filled_stddev_(coarse.y, coarse.x));
      }
    });
  }
  job.set_figure("solver_iterations", solver_iterations_);
  job.stop(StopReason::completed, stage_count_);
}

/// At their own size the holes are small for the gate, and can be filled in inverse depth.
void GatedCompletion::fill_coarse_holes(const gated::GatedField& field, Frame& frame,
                                        const DepthOptions& options, Job& job) {
  const linear::Offset size{frame.values().height(), frame.values().width()};
  run_pass(field, {frame.readings, frame.range, size, filled_.map.values, filled_stddev_},
           frame.photo_at(size), options, job);
  filled_.noise = frame.readings.noise;
  const auto measured = frame.values().elements();
  for (std::size_t i = 0; i < measured.size(); ++i) {
    if (!std::isnan(measured[i])) {
      filled_.map.values.elements()[i] = measured[i];
    } else if (!filled_.noise.empty()) {
      filled_.noise.elements()[i] = static_cast<float>(options.noise.value_or(0));
    }
  }
}

void GatedCompletion::run_pass(const gated::GatedField& field, const Pass& pass, const Photo& photo,
                               const DepthOptions& options, Job& job) {
  const LevelScale scale = pass.readings.to_levels(pass.range, pass.size, options, measured_);
  // Holes in a frame that is mostly measured are close to their solution from the start.
  const bool only_holes = pass.readings.noise.empty() &&
                          pass.range.known > std::int64_t{pass.size.y} * pass.size.x * 2 / 3 &&
                          !measured_.is_coarse();
  inference_.prepare(field, {measured_, photo, options.kind == DepthKind::depth},
                     {.limits = gated::stage_limits(measured_),
                      .uncertainty = options.uncertainty,
                      .spared_iterations = only_holes ? 1 : 0});
  job.lap("prepare");
  for (int stage = 0; stage < field.stages(); ++stage) {
    job.report("stages", stages_done_++, stage_count_);
    inference_.gate_edges(stage);
    job.lap("gate");
    solver_iterations_ += inference_.solve(stage).iterations;
    job.lap("solve");
  }
  inference_.remove_ringing();
  const linear::Grid& grid = inference_.scene().grid;
  grid.load(inference_.estimate(field.stages() - 1), pass.depth);
  scale.to_values(pass.depth);
  if (!options.uncertainty) return;
  const linear::Planes& errors = inference_.run_error_gate();
  pass.stddev.assign(grid.height(), grid.width());
  parallel_rows(grid.height(), grid.width(), [&](int y) {
    for (int x = 0; x < grid.width(); ++x) {
      const std::ptrdiff_t i = grid.index(y, x);
      const float log_levels = (1 - kQuantileShare) * errors[gated::kRootMeanSquare][i] +
                               kQuantileShare * (errors[gated::kQuantile][i] - kLogStddevsPerQuantile);
      pass.stddev(y, x) = std::min(std::exp(log_levels), kLevelSpan) * scale.unit_per_level(pass.depth(y, x));
    }
  });
  job.lap("uncertainty");
}

}  // namespace mendfield::depth
