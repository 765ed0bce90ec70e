// The blur moves a value by at most one step along each axis, in the axes' order, and only over vertices
// that exist. So there are two ways from one corner of a simplex to another: forwards along the axes that
// lie between them, or backwards along all the others.
#include <utility>

#include "gauss/lattice.h"
#include "gauss/simplex.h"

namespace mendfield::gauss {
namespace {

/// The share of a value that the blur carries `steps` corners on, or back, from the corner `from`, whose
/// vertex is `vertex`. Axis a leads from corner `corner_of_axis[a]` to the next.
float carried(const Neighbours& neighbours, std::span<const int> corner_of_axis, int vertex, int from,
              int steps, bool forwards) {
  const int corners = static_cast<int>(corner_of_axis.size());
  float share = 1;
  for (int axis = 0; axis < corners; ++axis) {
    const int ahead = corner_of_axis[axis] - from + (corner_of_axis[axis] < from ? corners : 0);
    if (forwards ? ahead >= steps : ahead < corners - steps) continue;
    vertex = (forwards ? neighbours.next : neighbours.previous)[axis][vertex];
    if (vertex < 0) return 0;
    share /= 2;
  }
  return share;
}

/// transfer[from * corners + to] for one simplex.
void find_transfer(const Neighbours& neighbours, std::span<const int> vertices, std::span<int> corner_of_axis,
                   std::span<float> transfer) {
  const int corners = static_cast<int>(vertices.size());
  for (int k = 0; k < corners; ++k) {
    for (int axis = 0; axis < corners; ++axis) {
      if (neighbours.next[axis][vertices[k]] == vertices[(k + 1) % corners]) corner_of_axis[axis] = k;
    }
  }
  for (int from = 0; from < corners; ++from) {
    for (int steps = 1; steps <= corners; ++steps) {
      const int back = steps == corners ? corners : corners - steps;
      transfer[from * corners + (from + steps) % corners] =
          carried(neighbours, corner_of_axis, vertices[from], from, steps, true) +
          carried(neighbours, corner_of_axis, vertices[from], from, back, false);
    }
    transfer[from * corners + from] += 1;
  }
}

}  // namespace

AlignedVector<float> own_weights(const Tiling& tiling, const Lattice& lattice, const Neighbours& neighbours) {
  const std::size_t corners = lattice.corners;
  AlignedVector<float> own(tiling.padded_count());
  tiling.parallel([&](const Tile& tile) {
    const TileCorners simplices = lattice.corners_of(tile);
    std::vector<int> vertices(corners, -1);
    std::vector<int> corner_of_axis(corners);
    std::vector<float> transfer(corners * corners);
    for (int i = 0; i < tile.count; ++i) {
      bool moved = false;
      for (std::size_t k = 0; k < corners; ++k) {
        const int slot =
            simplices.first_slot[k] - simplices.first_slot[0] + simplices.slots[corner_index(i, k, corners)];
        const int vertex = lattice.patches[tile.index].vertices[slot];
        moved = std::exchange(vertices[k], vertex) != vertex || moved;
      }
      if (moved) find_transfer(neighbours, vertices, corner_of_axis, transfer);
      double sum = 0;
      for (std::size_t from = 0; from < corners; ++from) {
        for (std::size_t to = 0; to < corners; ++to) {
          sum += simplices.weights[corner_index(i, from, corners)] * transfer[from * corners + to] *
                 simplices.weights[corner_index(i, to, corners)];
        }
      }
      own[tile.offset + i] = lattice.gain() * static_cast<float>(sum);
    }
  });
  return own;
}

}  // namespace mendfield::gauss
