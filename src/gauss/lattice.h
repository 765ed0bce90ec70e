// The permutohedral lattice of a set of points, laid out so that tiles splat at once without locks and
// always add in one order.
//
// Each tile numbers the vertices that it touches: its slots. It splats into slots and slices from slots,
// which stay in the cache. The lattice's values are rows: one per vertex, in the order of first touch, and
// then one per slot of each vertex that several tiles share, to hold that tile's part of the sum.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gauss/features.h"
#include "gauss/raw_array.h"

namespace mendfield {

/// The simplices of one tile's points.
struct TileCorners {
  int count;
  int corners;
  const std::uint16_t* slots;  ///< By `corner_index`. Each corner's slots are numbered from 0.
  const float* weights;        ///< By `corner_index`.
  const int* first_slot;       ///< The lattice's number for each corner's slot 0, then the next tile's.

  [[nodiscard]] int slot_count() const { return first_slot[corners] - first_slot[0]; }
};

struct SharedVertex {
  int vertex;
  int first_part;
  int end_part;
};

/// A vertex times 2, plus 1 if the next link's vertex is its neighbour.
using Link = std::uint32_t;

struct Lattice {
  Lattice(const Tiling& tiling, const FeatureReader& features);

  [[nodiscard]] TileCorners corners_of(const Tile& tile) const {
    return {tile.count, corners, &slots[tile.offset * corners], &weights[tile.offset * corners],
            &first_slot[static_cast<std::size_t>(tile.index) * corners]};
  }

  /// The factor that slicing applies: 1 / (1 + 2^-d).
  [[nodiscard]] float gain() const;

  int corners;  ///< d + 1, which is also the number of axes.
  RawArray<std::uint16_t> slots;
  RawArray<float> weights;
  std::vector<int> first_slot;
  RawArray<int> vertex_of_slot;
  RawArray<int> row_of_slot;  ///< Where the slot's splat goes.
  std::vector<SharedVertex> shared;
  /// For each axis, its runs of neighbours one after another. Vertices with no neighbour are left out.
  std::vector<std::vector<Link>> chains;
  int vertex_count = 0;
  int row_count = 0;
  int most_slots = 0;  ///< In any one tile.
};

/// What each point receives of its own splat, in tile order. It depends on which vertices exist.
AlignedVector<float> own_weights(const Tiling& tiling, const Lattice& lattice);

}  // namespace mendfield
