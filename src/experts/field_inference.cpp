#include "experts/field_inference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/aligned.h"

namespace mendfield::experts {
namespace {

using Vector = AlignedVector<float>;

constexpr double kConvergedReduction = 1.1;
/// Early on all energies fall together, and the scale reduction would mistake that for agreement.
constexpr int kLeastBurnIn = 20;

/// Sums of one channel over pairs of a conditional mean and a draw around it.
class SampleMoments {
 public:
  SampleMoments(const FieldPosterior& posterior, int channel)
      : grid_(posterior.grid()),
        first_(channel * grid_.plane_size()),
        start_(posterior.start() + first_),
        shifts_(grid_.plane_size()),
        squares_(grid_.plane_size()) {}

  void add(const Vector& mean, const Vector& draw) {
    for (std::size_t i = 0; i < shifts_.size(); ++i) {
      const float shift = mean[first_ + i] - start_[i];
      const float deviation = draw[first_ + i] - mean[first_ + i];
      shifts_[i] += shift;
      squares_[i] += shift * shift + deviation * deviation;
    }
    ++count_;
  }

  /// The variance is that of the conditional means plus the mean of the conditional variances.
  FieldEstimate finish(bool uncertainty) && {
    for (std::size_t i = 0; i < shifts_.size(); ++i) {
      const float shift = shifts_[i] / count_;
      squares_[i] = std::sqrt(std::max(squares_[i] / count_ - shift * shift, 0.0F));
      shifts_[i] = start_[i] + shift;
    }
    FieldEstimate result;
    grid_.load(shifts_.data(), result.mean);
    if (uncertainty) grid_.load(squares_.data(), result.stddev);
    return result;
  }

 private:
  linear::Grid grid_;
  std::ptrdiff_t first_;
  const float* start_;
  Vector shifts_;
  Vector squares_;
  float count_ = 0;
};

Vector start_of(const FieldPosterior& posterior) {
  return {posterior.start(), posterior.start() + posterior.image_size()};
}

/// About the posterior's own variance, in levels squared.
float softness_for(const FieldPosterior& posterior) { return 0.05F * posterior.typical_variance(); }

/// Expectation maximisation for the mode of a softened prior. The prior's own mode is flat far too often.
Vector reweighted_mode(FieldPosterior& posterior, int solves, const Job& job) {
  Vector x = start_of(posterior);
  for (int solve = 0; solve < solves; ++solve) {
    job.report("solves", solve, solves);
    posterior.average_scales(x.data(), softness_for(posterior));
    posterior.move_to_mean(x.data(), {.iterations = 50, .relative = 0.02});
  }
  return x;
}

FieldEstimate fast_estimate(FieldPosterior& posterior, const FieldQuery& query, Job& job) {
  constexpr int kSolves = 6;
  constexpr int kDraws = 8;
  const Vector mode = reweighted_mode(posterior, kSolves, job);
  job.stop(StopReason::completed, kSolves);
  job.lap("solves");
  SampleMoments moments(posterior, query.channel);
  if (!query.uncertainty) moments.add(mode, mode);
  if (query.uncertainty) posterior.average_scales(mode.data(), softness_for(posterior));
  for (int i = 0; query.uncertainty && i < kDraws; ++i) {
    job.report("uncertainty", i, kDraws);
    Vector draw = mode;
    posterior.redraw_noise(Random(job.seed()).fork(i));
    posterior.move_to_draw(draw.data(), query.limits);
    moments.add(mode, draw);
    job.lap("uncertainty");
  }
  return std::move(moments).finish(query.uncertainty);
}

class Chains {
 public:
  /// Each chain starts from the mode with a different amount of noise, so that their energies can agree only
  /// once they have forgotten their starts. Cooling from a rough start also lets edges settle where they
  /// belong.
  Chains(FieldPosterior& posterior, const FieldQuery& query, const Job& job)
      : posterior_(posterior),
        query_(query),
        random_(job.seed()),
        states_(query.sampling.chains, reweighted_mode(posterior, 3, job)),
        energies_(states_.size()) {
    for (std::size_t chain = 0; chain < states_.size(); ++chain) {
      const float share = static_cast<float>(chain + 1) / static_cast<float>(states_.size());
      posterior.roughen(states_[chain].data(),
                        std::sqrt(posterior.typical_variance()) * (0.4F + 0.55F * share),
                        random_.fork(chain).fork(-1));
    }
  }

  /// With `moments`, the estimate is Rao-Blackwellised: it averages the means given z, not the draws.
  void sweep(SampleMoments* moments) {
    for (std::size_t chain = 0; chain < states_.size(); ++chain) {
      Vector& x = states_[chain];
      energies_[chain].push_back(
          posterior_.draw_scales(x.data(), random_.fork(chain).fork(energies_[chain].size())));
      if (moments != nullptr) {
        mean_ = x;
        // What a looser solve leaves of x is noise, and averages out.
        posterior_.move_to_mean(mean_.data(), {query_.limits.iterations, 3 * query_.limits.relative});
      }
      posterior_.move_to_draw(x.data(), query_.limits);
      if (moments != nullptr) moments->add(mean_, x);
    }
  }

  [[nodiscard]] double reduction() const { return scale_reduction(energies_); }

 private:
  FieldPosterior& posterior_;
  const FieldQuery& query_;
  Random random_;
  std::vector<Vector> states_;
  std::vector<std::vector<double>> energies_;
  Vector mean_;
};

FieldEstimate sampled_estimate(FieldPosterior& posterior, const FieldQuery& query, Job& job) {
  const SamplingOptions& sampling = query.sampling;
  Chains chains(posterior, query, job);
  int burn_in = 0;
  bool converged = false;
  while (!converged && burn_in < sampling.max_burn_in) {
    job.report("burn-in", burn_in++, sampling.max_burn_in);
    chains.sweep(nullptr);
    converged = burn_in >= kLeastBurnIn && chains.reduction() < kConvergedReduction;
  }
  job.set_figure("burn_in", burn_in);
  if (burn_in >= kLeastBurnIn) job.set_figure("scale_reduction", chains.reduction());
  job.lap("burn-in");

  SampleMoments moments(posterior, query.channel);
  for (int sweep = 0; sweep < sampling.sweeps; ++sweep) {
    job.report("sampling", sweep, sampling.sweeps);
    chains.sweep(&moments);
  }
  job.stop(converged ? StopReason::converged : StopReason::iteration_limit,
           std::int64_t{burn_in} + sampling.sweeps);
  job.lap("sampling");
  return std::move(moments).finish(query.uncertainty);
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum / static_cast<double>(values.size() - 1);
}

}  // namespace

double scale_reduction(const std::vector<std::vector<double>>& chains) {
  const std::size_t length = (chains[0].size() + 1) / 2;
  std::vector<double> means;
  std::vector<double> variances;
  for (const auto& chain : chains) {
    means.push_back(mean_of(std::span(chain).last(length)));
    variances.push_back(variance_of(std::span(chain).last(length)));
  }
  const double within = mean_of(variances) + 1e-12;
  return std::sqrt(1 - 1 / static_cast<double>(length) + variance_of(means) / within);
}

FieldEstimate estimate(FieldPosterior& posterior, const FieldQuery& query, Job& job) {
  const SamplingOptions& sampling = query.sampling;
  require(sampling.chains >= 2 && sampling.chains <= 64, "chains is {}, and must be from 2 to 64",
          sampling.chains);
  require(sampling.sweeps > 0, "sweeps is {}, and must be positive", sampling.sweeps);
  require(sampling.max_burn_in >= 0, "max_burn_in is {}, and must be 0 or more", sampling.max_burn_in);
  job.lap("prepare");
  FieldEstimate result = query.method == Method::fast ? fast_estimate(posterior, query, job)
                                                      : sampled_estimate(posterior, query, job);
  job.set_figure("solver_iterations", posterior.solver_iterations());
  return result;
}

}  // namespace mendfield::experts
