#include "depth/prior/trust.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace mendfield::depth {
namespace {

constexpr std::array kUncorrectedShares = {0.0F, 0.3F, 0.6F, 1.0F};

/// The errors run from 0.02% of the depth to 200%, by doubling.
float prior_weight(const Estimates& estimates, int error_index) {
  const float error = static_cast<float>(1 << error_index) / 4096;
  const float variance = estimates.plain_stddev * estimates.plain_stddev;
  return variance / (variance + error * error);
}

}  // namespace

Trust::Trust(std::span<const HiddenPixel> pixels, int independent) {
  std::array<std::array<double, kUncorrectedShares.size()>, kErrors> losses{};
  double plain_loss = 0;
  for (const auto& [estimates, truth] : pixels) plain_loss += std::abs(estimates.plain - truth);
  double least = plain_loss;
  for (int e = 0; e < kErrors; ++e) {
    for (const auto& [estimates, truth] : pixels) {
      const float weight = prior_weight(estimates, e);
      for (std::size_t s = 0; s < kUncorrectedShares.size(); ++s) {
        const float guided =
            estimates.corrected + kUncorrectedShares[s] * (estimates.fitted - estimates.corrected);
        losses[e][s] += std::abs(estimates.plain + weight * (guided - estimates.plain) - truth);
      }
    }
    least = std::min(least, std::ranges::min(losses[e]));
  }

  // The likelihood of n Laplacian errors. Neighbouring places err alike, so n is capped.
  const int count = std::min(independent, 200);
  const auto likelihood_of = [&](double loss) {
    return static_cast<float>(std::exp(-count * (loss - least) / (least + 1e-12)));
  };
  // Before the test, a useless prior is as likely as all the others together.
  float total = kErrors * kUncorrectedShares.size() * likelihood_of(plain_loss);
  for (int e = 0; e < kErrors; ++e) {
    for (std::size_t s = 0; s < kUncorrectedShares.size(); ++s) {
      const float likelihood = likelihood_of(losses[e][s]);
      probability_[e] += likelihood;
      uncorrected_[e] += likelihood * kUncorrectedShares[s];
      total += likelihood;
    }
  }
  for (int e = 0; e < kErrors; ++e) {
    probability_[e] /= total;
    uncorrected_[e] /= total;
  }

  // Scales the standard deviation, where the prior counts, so that its 90% interval holds.
  constexpr std::size_t kFewestForAQuantile = 10;
  std::vector<float> scores;
  for (const auto& [estimates, truth] : pixels) {
    const Mix mixed = mix(estimates);
    if (mixed.weight > 0.5F && mixed.stddev > 0)
      scores.push_back(std::abs(mixed.value - truth) / mixed.stddev);
  }
  if (scores.size() < kFewestForAQuantile) return;
  const auto quantile = scores.begin() + std::ssize(scores) * 9 / 10;
  std::ranges::nth_element(scores, quantile);
  stddev_scale_ = *quantile / 1.645F;
}

Trust::Mix Trust::mix(const Estimates& estimates) const {
  float weight = 0;
  float uncorrected = 0;
  for (int e = 0; e < kErrors; ++e) {
    const float own = prior_weight(estimates, e);
    weight += probability_[e] * own;
    uncorrected += uncorrected_[e] * own;
  }
  const float stddev =
      estimates.plain_stddev + weight * (estimates.corrected_stddev - estimates.plain_stddev);
  return {estimates.plain + weight * (estimates.corrected - estimates.plain) +
              uncorrected * (estimates.fitted - estimates.corrected),
          stddev * (1 + std::min(2 * weight, 1.0F) * (stddev_scale_ - 1)), weight};
}

}  // namespace mendfield::depth
