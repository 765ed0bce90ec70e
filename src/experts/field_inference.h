// Estimates from a Field of Experts: `mean` by Gibbs sampling, and `fast` by reweighted solves.
#pragma once

#include "compute/job.h"
#include "experts/field_posterior.h"
#include "mendfield/depth.h"

namespace mendfield::experts {

/// The residual's energy ends at a quarter of a percent of a draw's own.
inline constexpr linear::SolveLimits kGibbsLimits{.iterations = 100, .relative = 0.05};

struct FieldQuery {
  int channel = 0;
  Method method = Method::mean;
  SamplingOptions sampling{};
  bool uncertainty = false;
  linear::SolveLimits limits = kGibbsLimits;
};

/// In levels.
struct FieldEstimate {
  Image<float> mean;
  Image<float> stddev;  ///< Empty unless it was asked for.
};

FieldEstimate estimate(FieldPosterior& posterior, const FieldQuery& query, Job& job);

/// Gelman and Rubin's potential scale reduction over the later half of each chain's values.
double scale_reduction(const std::vector<std::vector<double>>& chains);

}  // namespace mendfield::experts
