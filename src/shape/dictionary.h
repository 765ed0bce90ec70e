// The paper's dictionary (C.1 to C.3): each distinct q x q patch of the training masks, with the places where
// it occurs. Their mean surroundings are computed when they are asked for.
#pragma once

#include <span>
#include <vector>

#include "shape/patch_index.h"

namespace mendfield::shape {

class Dictionary {
 public:
  Dictionary(const MaskSet& masks, int query_size);

  [[nodiscard]] int size() const { return static_cast<int>(groups_.first_spot.size()) - 1; }
  /// Entries are in order of falling count.
  [[nodiscard]] std::span<const Spot> occurrences(int entry) const {
    return {groups_.spots.data() + groups_.first_spot[entry],
            groups_.spots.data() + groups_.first_spot[entry + 1]};
  }

  /// For each centre, the entries within the least Hamming distance, over its patch's known pixels, that
  /// holds at least 16 occurrences.
  [[nodiscard]] std::vector<std::vector<int>> look_up(const Canvas& canvas,
                                                      std::span<const Pixel> centres) const;

  /// At most 96 of the entries' occurrences, taken evenly.
  [[nodiscard]] std::vector<WeightedSpot> sample(std::span<const int> entries) const;

 private:
  struct Groups {
    std::vector<Spot> spots;
    std::vector<int> first_spot;

    Groups(const MaskSet& masks, int query_size);
    [[nodiscard]] std::vector<Spot> representatives() const;
  };

  Groups groups_;
  PatchIndex index_;
};

}  // namespace mendfield::shape
