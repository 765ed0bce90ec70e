// Joins the votes of the network and of the exemplars at each scale into one belief:
//
//   logit(class) = sum over voters of (e near + (1 - e) deep) log(vote(class) + floor),  e = exp(-depth / 5).
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "shape/exemplars.h"
#include "shape/network.h"

namespace mendfield::shape {

inline constexpr std::size_t kVoters = 1 + kExemplarSteps.size();

/// `near` and `deep` of the network, then of each scale.
using VoteWeights = std::array<float, 2 * kVoters>;
inline constexpr VoteWeights kNetworkAlone = {1, 1};

/// What each weight multiplies: a row per pixel, a column per class, a channel per weight.
Image<float> collect_votes(const HoleNetwork& network, const Exemplars& exemplars, const MaskSet& masks,
                           const Hole& hole, std::optional<Spot> cut_at = {});

Beliefs combine_votes(const Image<float>& votes, const VoteWeights& weights);

struct VotesWithTruth {
  Image<float> votes;
  std::vector<std::uint8_t> truth;  ///< Each pixel's class.
};

/// Logistic regression, with a ridge towards kNetworkAlone.
VoteWeights fit_vote_weights(std::span<const VotesWithTruth> holes);

/// The share of pixels whose most probable class is right.
double accuracy_of_votes(std::span<const VotesWithTruth> holes, const VoteWeights& weights);

}  // namespace mendfield::shape
