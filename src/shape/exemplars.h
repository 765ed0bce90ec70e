// Exemplar votes: patches round a hole find their nearest training patches, whose surroundings then say
// what the hole holds.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "shape/patch_index.h"

namespace mendfield::shape {

/// Pixels between a patch's 11 x 11 samples, at each scale.
inline constexpr std::array<int, 3> kExemplarSteps = {1, 2, 4};

class Exemplars {
 public:
  explicit Exemplars(const MaskSet& masks);

  [[nodiscard]] int size() const { return static_cast<int>(spots_.size()); }

  /// The votes at one of kExemplarSteps. Training passes the spot that its hole was cut at, so that no
  /// exemplar near it can give the answer away.
  [[nodiscard]] Beliefs vote(const MaskSet& masks, const Hole& hole, std::size_t scale,
                             std::optional<Spot> cut_at = {}) const;

 private:
  std::vector<Spot> spots_;
  std::vector<PatchIndex> indices_;
};

}  // namespace mendfield::shape
