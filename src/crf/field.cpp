#include "crf/field.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"

namespace mendfield::crf {
namespace {

/// Larger factors could overflow single precision.
float checked_factor(std::string_view name, double factor) {
  constexpr double kLargest = 1e9;
  require(std::abs(factor) <= kLargest, "{} is {}, and must be finite and within {:g} of 0", name, factor,
          kLargest);
  return static_cast<float>(factor);
}

}  // namespace

void require_label_count(const PointGrid& grid, int labels) {
  constexpr std::int64_t kMostProbabilities = std::int64_t{1} << 31;
  require(labels >= 1 && labels <= kMaxLabels, "there are {} labels, and there must be 1 to {}", labels,
          kMaxLabels);
  require(grid.point_count() * labels <= kMostProbabilities,
          "{} points with {} labels need {} probabilities, and the limit is {}", grid.point_count(), labels,
          grid.point_count() * labels, kMostProbabilities);
}

Field::Field(const PointGrid& grid, int labels) : tiling_(grid), labels_(labels) {
  require_label_count(grid, labels);
}

Convergence Field::follow(const Schedule& schedule, FunctionRef<float(const Sweep&)> run,
                          FunctionRef<void(int)> on_update) {
  require(schedule.iterations >= 0, "iterations is {}, and must not be negative", schedule.iterations);
  require(schedule.tolerance >= 0, "tolerance is {}, and must not be negative", schedule.tolerance);
  const bool tested = schedule.tolerance > 0;
  const bool any = schedule.iterations > 0;
  run({.given = schedule.start, .store = tested || !any, .send = any});

  Convergence outcome{tested ? StopReason::iteration_limit : StopReason::completed};
  while (outcome.iterations < schedule.iterations) {
    on_update(outcome.iterations);
    const bool last = ++outcome.iterations == schedule.iterations;
    outcome.last_change = run({.receive = true, .measure = tested, .store = tested || last, .send = !last});
    if (tested && outcome.last_change <= schedule.tolerance) {
      outcome.reason = StopReason::converged;
      break;
    }
  }
  return outcome;
}

float Field::checked_weight(double weight) { return checked_factor("the kernel's weight", weight); }

std::vector<float> Field::transposed_costs(std::span<const double> costs, std::size_t stride) const {
  const std::size_t labels = labels_;
  if (costs.empty()) return {};
  require(costs.size() == labels * labels, "the compatibility has {} entries, and {} labels need {}",
          costs.size(), labels, labels * labels);
  std::vector<float> transposed(labels * stride);
  for (std::size_t i = 0; i < costs.size(); ++i) {
    transposed[i % labels * stride + i / labels] = checked_factor("a compatibility", costs[i]);
  }
  return transposed;
}

void Field::require_kernel(int kernel, std::size_t count) {
  require(kernel >= 0 && static_cast<std::size_t>(kernel) < count, "there is no kernel {}: the field has {}",
          kernel, count);
}

void require_differentiable(std::size_t filters, bool symmetric) {
  require(filters == 1 && symmetric,
          "a gradient needs kernels that all labels share, with the normalization symmetric or none");
}

void require_energies(std::span<const float> energies, FunctionRef<std::string()> where) {
  for (std::size_t label = 0; label < energies.size(); ++label) {
    if (energies[label] > -INFINITY) continue;
    refuse("the unary of label {} is {} at {}", label, energies[label], where());
  }
  if (std::ranges::min(energies) == INFINITY) refuse("the unary is inf for every label at {}", where());
}

void require_probabilities(std::span<const float> probabilities, std::string_view where) {
  for (const float value : probabilities)
    require(is_probability(value), "a probability at {} is {}", where, value);
}

void require_clamp(float value, int labels, std::string_view where) {
  require(is_clamp(value, labels), "the clamped label at {} is {}, and must be negative or one of 0 to {}",
          where, value, labels - 1);
}

}  // namespace mendfield::crf
