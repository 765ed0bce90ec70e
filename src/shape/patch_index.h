// Masked Hamming search among patches of the training masks.
#pragma once

#include <span>
#include <vector>

#include "shape/bit_kernels.h"
#include "shape/mask_set.h"

namespace mendfield::shape {

struct Match {
  int distance = 0;
  int entry = 0;
  auto operator<=>(const Match&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// For each of a patch's samples and each class, a plane of bits says which entries differ from that class.
/// So a search reads only the planes of the query's known samples, whatever the number of classes.
class PatchIndex {
 public:
  /// Entry i is the patch of `masks.read_patch(spots[i], size, step)`. `size` is odd and at most 15.
  PatchIndex(const MaskSet& masks, std::span<const Spot> spots, int size, int step);

  /// The search for the patch round `centre`. Unknown pixels do not count, and `heavy` ones count more.
  [[nodiscard]] Probe probe(const Canvas& canvas, Pixel centre, FunctionRef<bool(Pixel)> heavy) const;
  /// The samples that a probe compares.
  [[nodiscard]] int known_samples(const Probe& probe) const;

  /// Calls `found(probe's number, match)` for each entry within that probe's limit, which `found` may lower.
  /// Probes run in parallel, and each one sees its entries in order.
  void search(std::span<Probe> probes, FunctionRef<void(std::size_t, Match)> found) const;

 private:
  [[nodiscard]] std::size_t planes_per_block() const { return std::size_t{empty_plane_} + 1; }

  int size_;
  int step_;
  int class_count_;
  std::uint8_t background_;
  int entry_count_;
  std::uint16_t empty_plane_;  ///< Each block's last plane has no bit set, and pads a probe's lists.
  std::vector<BitPlane> planes_;
};

}  // namespace mendfield::shape
