// Plans the lattice's blur. Along one axis the vertices form chains, each of which is blurred in place.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compute/buffer.h"

namespace mendfield::gauss {

/// For each axis, each vertex's neighbour, or -1.
struct Neighbours {
  /// Fills `previous`, which few plans need.
  void add_previous();

  int vertex_count = 0;
  std::vector<Buffer<int>> next;
  std::vector<Buffer<int>> previous;
};

/// A vertex times 2, plus 1 if the next link's vertex is its neighbour.
using Link = std::uint32_t;

/// One axis's chains, one after another. Vertices with no neighbour are left out.
struct Chains {
  Buffer<Link> links;
  std::vector<int> first_link;  ///< Of each part, and then the end.

  [[nodiscard]] int part_count() const { return static_cast<int>(first_link.size()) - 1; }
  [[nodiscard]] std::span<const Link> all() const { return {links.data(), &links[first_link.back()]}; }
  [[nodiscard]] std::span<const Link> part(std::size_t number) const {
    return {&links[first_link[number]], &links[first_link[number + 1]]};
  }
};

/// Chains come in the order of their first vertices, so a thread keeps to the rows that its own
/// tiles use: moving a row between cores can cost more than reading it from memory.
Chains plan_blur(const Neighbours& neighbours, int axis);

/// The vertices that a tile reads: those of its slots, then any others that its own blur needs.
struct Patch {
  std::vector<int> vertices;
  int least_vertex = 0;
  std::vector<Chains> chains;  ///< Of places in `vertices`. Empty if the lattice is blurred as a whole.
};

/// Adds to the slots' vertices all that reach them, and the chains among them. This pays in two dimensions,
/// where they are few.
void plan_patch_blur(const Neighbours& neighbours, Patch& patch);

}  // namespace mendfield::gauss
