// The permutohedral lattice of a set of points, laid out so that tiles splat at once without locks and
// always add in one order.
//
// Each tile numbers the vertices that it touches: its slots. It splats into slots and slices from slots,
// which stay in the cache. The lattice's values are rows: one per vertex, in the order of first touch, and
// then one per slot of each vertex that several tiles use, to hold that tile's part of the sum. Those
// come tile by tile, so that no two threads write to one cache line.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compute/buffer.h"
#include "gauss/chains.h"
#include "gauss/features.h"

namespace mendfield::gauss {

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

struct Lattice {
  /// Also fills `diagonal`, if it is not null, with what each point receives of its own splat.
  Lattice(const Tiling& tiling, const FeatureReader& features, AlignedVector<float>* diagonal);

  [[nodiscard]] TileCorners corners_of(const Tile& tile) const {
    return {tile.count, corners, &slots[tile.offset * corners], &weights[tile.offset * corners],
            &first_slot[static_cast<std::size_t>(tile.index) * corners]};
  }

  [[nodiscard]] float gain() const;

  int corners;  ///< d + 1, which is also the number of axes.
  Buffer<std::uint16_t> slots;
  Buffer<float> weights;
  std::vector<int> first_slot;
  Buffer<int> row_of_slot;  ///< Where the slot's splat goes.
  Buffer<SharedVertex> shared;
  Buffer<int> row_of_part;  ///< Each shared vertex's parts follow each other here.
  /// What each tile slices from. On a plane of pixels the tiles do the blur, and `chains` is empty.
  std::vector<Patch> patches;
  std::vector<Chains> chains;
  int vertex_count = 0;
  int shared_count = 0;
  int row_count = 0;
  int most_slots = 0;  ///< In any one patch.
};

/// In tile order. It depends on which vertices exist, and so needs `neighbours` in both directions.
AlignedVector<float> own_weights(const Tiling& tiling, const Lattice& lattice, const Neighbours& neighbours);

}  // namespace mendfield::gauss
