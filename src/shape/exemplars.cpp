#include "shape/exemplars.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "core/random.h"

namespace mendfield::shape {
namespace {

constexpr int kPatchSize = 11;
constexpr std::size_t kNeighbours = 32;
/// Pixels between queries, at each scale.
constexpr std::array<int, 3> kSpacings = {3, 4, 5};

/// Weights that fall with the distance beyond the nearest match's, rounded so that they sum to 255.
std::vector<WeightedSpot> weigh_matches(std::span<const Match> matches, std::span<const Spot> spots) {
  const auto nearest = static_cast<float>(std::ranges::min(matches).distance);
  const auto weight_of = [&](Match match) {
    return std::exp((nearest - static_cast<float>(match.distance)) / (0.15F * nearest + 1));
  };
  float total = 0;
  for (const Match match : matches) total += weight_of(match);
  std::vector<WeightedSpot> weighted;
  float sum = 0;
  long given = 0;
  for (const Match match : matches) {
    sum += weight_of(match);
    const long weight = std::lround(sum / total * UINT8_MAX) - given;
    if (weight > 0) weighted.push_back({spots[match.entry], static_cast<std::uint8_t>(weight)});
    given += weight;
  }
  return weighted;
}

/// One query's say: each class's share over a part of the hole's box.
struct Ballot {
  Pixel centre;
  std::vector<Match> nearest;  ///< A heap, the farthest on top.
  Rect area;
  std::vector<float> shares;
};

/// The mean of the ballots at the hole's pixels, each under a Gaussian window round its centre.
Beliefs count_ballots(std::span<const Ballot> ballots, const Hole& hole, int labels, int radius,
                      float sigma) {
  std::vector<float> window(2 * radius + 1);
  for (int i = -radius; i <= radius; ++i) {
    window[i + radius] = std::exp(-0.5F * static_cast<float>(i * i) / (sigma * sigma));
  }
  const Rect& box = hole.box();
  std::vector<Image<float>> sums(labels, Image<float>(box.height, box.width));
  for (const Ballot& ballot : ballots) {
    if (ballot.shares.empty()) continue;
    const Rect& area = ballot.area;
    const float* across = &window[area.left - ballot.centre.x + radius];
    const float* share = ballot.shares.data();
    for (Image<float>& sum : sums) {
      for (int y = area.top; y < area.bottom(); ++y, share += area.width) {
        const float down = window[y - ballot.centre.y + radius];
        float* row = &sum(y - box.top, area.left - box.left);
        for (int x = 0; x < area.width; ++x) row[x] += down * across[x] * share[x];
      }
    }
  }
  // Where no ballot reaches, this makes the classes equal.
  constexpr float kPrior = 1e-12F;
  Beliefs beliefs(static_cast<int>(hole.pixels().size()), labels);
  for (int i = 0; i < beliefs.height(); ++i) {
    const auto [y, x] = hole.pixels()[i];
    float total = 0;
    for (int l = 0; l < labels; ++l)
      total += beliefs(i, l) = std::max(sums[l](y - box.top, x - box.left), kPrior);
    for (int l = 0; l < labels; ++l) beliefs(i, l) /= total;
  }
  return beliefs;
}

}  // namespace

Exemplars::Exemplars(const MaskSet& masks)
    : spots_(masks.spread_spots(std::min(3 << 16, (1 << 21) / masks.class_count()))) {
  // Ties go to earlier entries, so these must be in no order.
  Random random(0);
  for (int i = static_cast<int>(spots_.size()) - 1; i > 0; --i)
    std::swap(spots_[i], spots_[random.below(i + 1)]);
  for (const int step : kExemplarSteps) indices_.emplace_back(masks, spots_, kPatchSize, step);
}

Beliefs Exemplars::vote(const MaskSet& masks, const Hole& hole, std::size_t scale,
                        std::optional<Spot> cut_at) const {
  constexpr int kLeastKnown = kPatchSize * kPatchSize * 3 / 10;
  constexpr int kGiveAwayDistance = 128;
  const int step = kExemplarSteps[scale];
  const int spacing = kSpacings[scale];
  const int radius = 7 * step + 4;
  const PatchIndex& index = indices_[scale];
  const auto near_hole = [&](Pixel pixel) {
    return hole.distance(pixel) <= static_cast<float>(std::max(3, step));
  };

  std::vector<Ballot> ballots;
  std::vector<Probe> probes;
  const Rect queried = hole.box().grown(2 * step);
  for (int y = queried.top + (queried.height - 1) % spacing / 2; y < queried.bottom(); y += spacing) {
    for (int x = queried.left + (queried.width - 1) % spacing / 2; x < queried.right(); x += spacing) {
      if (hole.distance({y, x}) > static_cast<float>(3 * step)) continue;
      Probe probe = index.probe(hole.canvas(), {y, x}, near_hole);
      if (index.known_samples(probe) < kLeastKnown) continue;
      probes.push_back(std::move(probe));
      ballots.push_back({{y, x}, {}, Rect{y, x, 1, 1}.grown(radius).within(hole.box()), {}});
    }
  }
  index.search(probes, [&](std::size_t i, Match match) {
    if (cut_at) {
      const Spot& spot = spots_[match.entry];
      const int apart = std::max(std::abs(spot.y - cut_at->y), std::abs(spot.x - cut_at->x));
      if (spot.mask == cut_at->mask && apart < kGiveAwayDistance) return;
    }
    auto& nearest = ballots[i].nearest;
    if (nearest.size() == kNeighbours) {
      std::ranges::pop_heap(nearest);
      nearest.pop_back();
    }
    nearest.push_back(match);
    std::ranges::push_heap(nearest);
    if (nearest.size() == kNeighbours) probes[i].limit = nearest.front().distance - 1;
  });

  parallel_for(static_cast<int>(ballots.size()), [&](int i) {
    auto& [centre, nearest, area, shares] = ballots[i];
    if (nearest.empty()) return;
    shares.resize(static_cast<std::size_t>(masks.class_count()) * area.height * area.width);
    masks.average_surroundings(weigh_matches(nearest, spots_),
                               {area.top - centre.y, area.left - centre.x, area.height, area.width},
                               shares.data());
  });
  return count_ballots(ballots, hole, masks.class_count(), radius, static_cast<float>(2 * step));
}

}  // namespace mendfield::shape
