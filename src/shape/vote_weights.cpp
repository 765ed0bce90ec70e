#include "shape/vote_weights.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "crf/softmax.h"

namespace mendfield::shape {
namespace {

constexpr int kWeightCount = std::tuple_size_v<VoteWeights>;
using Vector = Eigen::Matrix<double, kWeightCount, 1>;
using Matrix = Eigen::Matrix<double, kWeightCount, kWeightCount>;

Vector as_vector(const float* values) {
  return Eigen::Matrix<float, kWeightCount, 1>::Map(values).cast<double>();
}

/// The negative log-likelihood's first two derivatives.
struct Derivatives {
  Vector gradient = Vector::Zero();
  Matrix hessian = Matrix::Zero();
};

Derivatives differentiate(const VotesWithTruth& hole, const VoteWeights& weights) {
  const Beliefs beliefs = combine_votes(hole.votes, weights);
  Derivatives sum;
  for (int i = 0; i < beliefs.height(); ++i) {
    Vector mean = Vector::Zero();
    for (int label = 0; label < beliefs.width(); ++label)
      mean += beliefs(i, label) * as_vector(&hole.votes(i, label));
    sum.gradient += mean - as_vector(&hole.votes(i, hole.truth[i]));
    for (int label = 0; label < beliefs.width(); ++label) {
      const Vector spread = as_vector(&hole.votes(i, label)) - mean;
      sum.hessian += (beliefs(i, label) * spread).lazyProduct(spread.transpose());
    }
  }
  return sum;
}

}  // namespace

Image<float> collect_votes(const HoleNetwork& network, const Exemplars& exemplars, const MaskSet& masks,
                           const Hole& hole, std::optional<Spot> cut_at) {
  std::array<Beliefs, kVoters> said;
  parallel_for(kVoters, [&](int voter) {
    said[voter] = voter == 0 ? network.vote(hole) : exemplars.vote(masks, hole, voter - 1, cut_at);
  });
  Image<float> votes(said[0].height(), masks.class_count(), kWeightCount);
  for (int i = 0; i < votes.height(); ++i) {
    const float nearness = std::exp(-hole.depth(hole.pixels()[i]) / 5);
    for (int label = 0; label < votes.width(); ++label) {
      for (int voter = 0; voter < static_cast<int>(kVoters); ++voter) {
        // A few dozen exemplars that all agree are no proof.
        const float evidence = std::log(said[voter](i, label) + (voter == 0 ? 1e-4F : 0.02F));
        votes(i, label, 2 * voter) = nearness * evidence;
        votes(i, label, 2 * voter + 1) = (1 - nearness) * evidence;
      }
    }
  }
  return votes;
}

Beliefs combine_votes(const Image<float>& votes, const VoteWeights& weights) {
  Beliefs beliefs(votes.height(), votes.width());
  for (int i = 0; i < votes.height(); ++i) {
    for (int label = 0; label < votes.width(); ++label) {
      beliefs(i, label) = std::inner_product(weights.begin(), weights.end(), &votes(i, label), 0.0F);
    }
    crf::softmax_in_place(std::span(beliefs.row(i), votes.width()));
  }
  return beliefs;
}

VoteWeights fit_vote_weights(std::span<const VotesWithTruth> holes) {
  // A hole's pixels are far from independent, so the ridge is strong.
  constexpr double kRidge = 100;
  constexpr double kLongestStep = 0.3;
  VoteWeights weights{};
  std::vector<Derivatives> parts(holes.size());
  for (int step = 0; step < 16; ++step) {
    parallel_for(static_cast<int>(holes.size()), [&](int i) { parts[i] = differentiate(holes[i], weights); });
    Derivatives sum{kRidge * (as_vector(weights.data()) - as_vector(kNetworkAlone.data())),
                    kRidge * Matrix::Identity()};
    for (const auto& [gradient, hessian] : parts) {
      sum.gradient += gradient;
      sum.hessian += hessian;
    }
    Vector newton = sum.hessian.llt().solve(sum.gradient);
    newton *= kLongestStep / std::max(kLongestStep, newton.norm());
    for (int k = 0; k < kWeightCount; ++k) weights[k] -= static_cast<float>(newton[k]);
  }
  return weights;
}

double accuracy_of_votes(std::span<const VotesWithTruth> holes, const VoteWeights& weights) {
  double right = 0;
  double all = 0;
  for (const auto& [votes, truth] : holes) {
    const Beliefs beliefs = combine_votes(votes, weights);
    for (int i = 0; i < beliefs.height(); ++i) right += most_probable_class(beliefs, i) == truth[i] ? 1 : 0;
    all += beliefs.height();
  }
  return right / all;
}

}  // namespace mendfield::shape
