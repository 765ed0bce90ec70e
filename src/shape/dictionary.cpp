#include "shape/dictionary.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "compute/parallel.h"

namespace mendfield::shape {

Dictionary::Groups::Groups(const MaskSet& masks, int query_size) {
  // Larger sets are sampled, which bounds the memory and the time of a search.
  const std::int64_t most_spots = (std::int64_t{1} << 23) / masks.class_count();
  const std::vector<Spot> all = masks.spread_spots(most_spots);
  std::vector<std::size_t> hashes(all.size());
  parallel_ranges(std::ssize(all), 4096, [&](std::int64_t i, std::int64_t end) {
    std::vector<std::uint8_t> patch(static_cast<std::size_t>(query_size) * query_size);
    for (; i < end; ++i) {
      masks.read_patch(all[i], query_size, 1, patch.data());
      hashes[i] = std::hash<std::string_view>()({reinterpret_cast<const char*>(patch.data()), patch.size()});
    }
  });

  std::unordered_map<std::size_t, int> group_of_hash;
  std::vector<int> group_of_spot(all.size());
  std::vector<int> counts;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto [found, fresh] = group_of_hash.try_emplace(hashes[i], static_cast<int>(counts.size()));
    if (fresh) counts.push_back(0);
    ++counts[group_of_spot[i] = found->second];
  }

  // With the common patches first, a search's limit falls early.
  std::vector<int> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int group) { return counts[group]; });
  std::vector<int> next_spot(counts.size());
  first_spot = {0};
  for (const int group : order) {
    next_spot[group] = first_spot.back();
    first_spot.push_back(first_spot.back() + counts[group]);
  }
  spots.resize(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) spots[next_spot[group_of_spot[i]]++] = all[i];
}

std::vector<Spot> Dictionary::Groups::representatives() const {
  std::vector<Spot> firsts(first_spot.size() - 1);
  for (std::size_t group = 0; group < firsts.size(); ++group) firsts[group] = spots[first_spot[group]];
  return firsts;
}

Dictionary::Dictionary(const MaskSet& masks, int query_size)
    : groups_(masks, query_size), index_(masks, groups_.representatives(), query_size, 1) {}

std::vector<std::vector<int>> Dictionary::look_up(const Canvas& canvas,
                                                  std::span<const Pixel> centres) const {
  constexpr std::size_t kEnough = 16;
  struct Search {
    std::vector<Match> matches;
    std::vector<std::size_t> count_at;  ///< Occurrences by distance.
    std::size_t within = 0;             ///< Occurrences within the limit.
  };
  std::vector<Probe> probes;
  std::vector<Search> searches(centres.size());
  for (std::size_t i = 0; i < centres.size(); ++i) {
    Probe& probe = probes.emplace_back(index_.probe(canvas, centres[i], [](Pixel) { return false; }));
    probe.limit = index_.known_samples(probe);
    searches[i].count_at.resize(probe.limit + 1);
  }
  index_.search(probes, [&](std::size_t i, Match match) {
    auto& [matches, count_at, within] = searches[i];
    int& limit = probes[i].limit;
    matches.push_back(match);
    count_at[match.distance] += occurrences(match.entry).size();
    within += occurrences(match.entry).size();
    while (within - count_at[limit] >= kEnough) within -= count_at[limit--];
  });

  std::vector<std::vector<int>> entries(centres.size());
  for (std::size_t i = 0; i < centres.size(); ++i) {
    for (const auto [distance, entry] : searches[i].matches) {
      if (distance <= probes[i].limit) entries[i].push_back(entry);
    }
  }
  return entries;
}

std::vector<WeightedSpot> Dictionary::sample(std::span<const int> entries) const {
  constexpr std::size_t kMostSamples = 96;
  std::size_t total = 0;
  for (const int entry : entries) total += occurrences(entry).size();
  std::vector<WeightedSpot> spots(std::min(total, kMostSamples));
  auto entry = entries.begin();
  std::size_t passed = 0;
  for (std::size_t i = 0; i < spots.size(); ++i) {
    const std::size_t wanted = (2 * i + 1) * total / (2 * spots.size());
    while (wanted - passed >= occurrences(*entry).size()) passed += occurrences(*entry++).size();
    spots[i].spot = occurrences(*entry)[wanted - passed];
  }
  return spots;
}

}  // namespace mendfield::shape
