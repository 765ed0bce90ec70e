// Plans the lattice's blur. Along one axis the vertices form chains, each of which is blurred in place.
//
// A large lattice is far larger than the cache, and a pass over it costs its trip through memory. So the
// plans do several axes in one trip.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gauss/raw_array.h"
#include "gauss/simplex.h"

namespace mendfield {

/// For each axis, each vertex's neighbour, or -1.
struct Neighbours {
  /// Fills `previous`, which few plans need.
  void add_previous();

  int vertex_count = 0;
  std::vector<RawArray<int>> next;
  std::vector<RawArray<int>> previous;
};

/// A vertex times 2, plus 1 if the next link's vertex is its neighbour.
using Link = std::uint32_t;

/// One axis's chains, one after another. Vertices with no neighbour are left out.
struct Chains {
  RawArray<Link> links;
  std::vector<int> first_link;  ///< Of each part, and then the end.

  [[nodiscard]] std::span<const Link> part(std::size_t number) const {
    return {&links[first_link[number]], &links[first_link[number + 1]]};
  }
};

/// Consecutive axes. No chain of theirs leaves its part, so each part takes them all while it is in the
/// cache.
using BlurStage = std::vector<Chains>;

std::vector<BlurStage> plan_stages(const Neighbours& neighbours, const VertexKey* keys);

/// The vertices that a tile reads: those of its slots, then any others that its own blur needs.
struct Patch {
  std::vector<int> vertices;
  std::vector<Chains> chains;  ///< Of places in `vertices`, in one part. Empty if the blur is done in stages.
};

/// Adds to the slots' vertices all that reach them, and the chains among them. This pays in two dimensions,
/// where they are few. The tile was the first to touch the vertices in [first_new, end_new).
void plan_patch_blur(const Neighbours& neighbours, int first_new, int end_new, Patch& patch);

}  // namespace mendfield
