#include "gated/gated_gradient.h"

#include <algorithm>
#include <cmath>

namespace mendfield::gated {
namespace {

constexpr double kRmseShare = 0.9;
/// Earlier stages mostly serve the last one, but a little loss of their own keeps them stable.
constexpr double kEarlierStageWeight = 0.03;
/// |e| is rounded off within this many levels of zero.
constexpr float kSoftness = 0.03F;

float soft_abs(float error) { return std::sqrt(error * error + kSoftness * kSoftness); }

/// A loss of u = log(|error| / prediction), and its derivative by u.
struct Penalty {
  float value;
  float slope;
};

/// A Gaussian's negative log-likelihood, which is least where the prediction is the root mean square. Past
/// kOutlier it grows as a logarithm, so that one outlier cannot wreck a step.
Penalty gaussian_penalty(float u) {
  constexpr float kOutlier = 2.5F;
  const float square = std::exp(2 * std::min(u, kOutlier));
  return {square * (0.5F + std::max(u - kOutlier, 0.0F)) - u, square - 1};
}

/// The pinball loss with its kink rounded off, which is least at the kCoverage quantile.
Penalty quantile_penalty(float u) {
  constexpr float kRounding = 0.05F;
  constexpr float kWeight = 8;
  const float size = std::sqrt(u * u + kRounding * kRounding);
  return {kWeight * (size / 2 + (kCoverage - 0.5F) * u), kWeight * (u / size / 2 + kCoverage - 0.5F)};
}

}  // namespace

GatedLoss GatedGradient::add(const GatedField& field, const GatedInput& input, const GatedTarget& target,
                             GatedInference::Options options, float* gradient) {
  options.keep_stages = true;
  inference_.prepare(field, input, options);
  const ScenePlanes& scene = inference_.scene();
  planes_.reset(scene.grid, kPlaneCount);
  scene.grid.store(target.truth, planes_[kTruth]);
  scene.grid.store(target.weight, planes_[kWeight]);
  scored_.clear();
  for (std::ptrdiff_t i = 0; i < scene.grid.plane_size(); ++i) {
    if (planes_[kWeight][i] > 0 && scene.free[i] > 0) scored_.push_back(i);
  }
  GatedLoss loss;
  if (scored_.empty()) return loss;

  for (int index = 0; index < field.stages(); ++index) {
    inference_.gate_edges(index);
    inference_.solve(index);
  }
  scratch_.zeroed(inference_.pixels().value_count());
  if (options.uncertainty)
    loss.error = error_gate_backward(gradient + GatedField::first_parameter(field.stages()));
  state_gradient_.zeroed(inference_.pixels().value_count());
  for (int index = field.stages() - 1; index >= 0; --index) {
    loss.estimate += add_stage_loss(index, planes_[kEstimate]);
    stage_backward(index, options.limits, gradient + GatedField::first_parameter(index));
  }
  return loss;
}

double GatedGradient::add_stage_loss(int index, float* gradient) {
  const float* x = inference_.estimate(index);
  const float* truth = planes_[kTruth];
  const float* weight = planes_[kWeight];
  const auto count = static_cast<double>(scored_.size());
  double absolute = 0;
  double square = 0;
  for (const std::ptrdiff_t i : scored_) {
    const float error = weight[i] * soft_abs(x[i] - truth[i]);
    absolute += error;
    square += error * error;
  }
  const double rmse = std::sqrt(square / count);
  const double share = index + 1 == inference_.field().stages() ? 1 : kEarlierStageWeight;
  const auto by_absolute = static_cast<float>(share / count);
  const auto by_square = static_cast<float>(share * kRmseShare / (rmse * count));
  for (const std::ptrdiff_t i : scored_) {
    const float error = x[i] - truth[i];
    gradient[i] += weight[i] * error * (by_absolute / soft_abs(error) + by_square * weight[i]);
  }
  return share * (absolute / count + kRmseShare * rmse);
}

/// Turns the gradient at this stage's estimate into that at the earlier one.
void GatedGradient::stage_backward(int index, const linear::SolveLimits& limits, float* gradient) {
  const linear::Grid& grid = inference_.scene().grid;
  linear::Solver& solver = inference_.stage(index).solver;
  float* estimate_gradient = planes_[kEstimate];
  std::copy_n(estimate_gradient, grid.plane_size(), solver.rhs());
  std::fill_n(estimate_gradient, grid.plane_size(), 0.0F);
  std::fill_n(planes_[kAdjoint], grid.plane_size(), 0.0F);
  solver.solve(planes_[kAdjoint], {limits.iterations, limits.relative});

  output_gradients_.reset(grid, kOutputCount);
  add_edges_gradient(inference_.edge_source(index), inference_.pixels().chunks().all(), solver.stencil(),
                     {inference_.estimate(index), planes_[kAdjoint], output_gradients_, estimate_gradient});
  run_gate_backward(
      inference_.gate_pass(index),
      {output_gradients_, state_gradient_.data(), index > 0 ? estimate_gradient : nullptr, gradient},
      scratch_.data());
}

double GatedGradient::error_gate_backward(float* gradient) {
  const int index = inference_.field().stages();
  const linear::Planes& predicted = inference_.run_error_gate();
  const float* x = inference_.estimate(index - 1);
  output_gradients_.reset(inference_.scene().grid, kErrorOutputCount);
  const auto count = static_cast<float>(scored_.size());
  double loss = 0;
  for (const std::ptrdiff_t i : scored_) {
    const float log_error = std::log(soft_abs(x[i] - planes_[kTruth][i]));
    const auto add = [&](ErrorOutput output, auto penalise) {
      const Penalty penalty = penalise(log_error - predicted[output][i]);
      loss += penalty.value / count;
      output_gradients_[output][i] = -penalty.slope / count;
    };
    add(kRootMeanSquare, gaussian_penalty);
    add(kQuantile, quantile_penalty);
  }
  float* state_gradient = state_gradient_.zeroed(inference_.pixels().value_count());
  run_gate_backward(inference_.gate_pass(index), {output_gradients_, state_gradient, nullptr, gradient},
                    scratch_.data());
  return loss;
}

}  // namespace mendfield::gated
