#include "gauss/device_lattice.h"

#include <cmath>

#include "compute/algorithms.h"
#include "gauss/simplex.h"

namespace mendfield::gauss {
namespace {

constexpr int kPieceLength = 64;

/// Points on a pixel grid often lie on a face between simplices. A product that was fused into a sum would
/// round differently, and pick another side than the CPU does.
MENDFIELD_KERNEL float unfused_product(float a, float b) {
#ifdef __CUDACC__
  return __fmul_rn(a, b);
#else
  return a * b;
#endif
}

/// The arithmetic of `locate_simplices`, for one point. Every array is a plane of points for each corner.
struct LocateSimplex {
  int count;
  int corners;
  Address<const float> features;
  Address<const float> scales;
  Address<const VertexKey> steps;
  Address<float> elevated;  ///< Scratch memory.
  Address<std::uint64_t> keys;
  Address<float> weights;
  Address<int> numbers;                  ///< Each element gets its own index.
  Address<std::uint8_t> corner_of_axis;  ///< The corner that a step along the axis leaves. Optional.

  MENDFIELD_KERNEL void operator()(int point) const {
    elevate(point);
    VertexKey key = rank_residuals(point);
    // The gaps between the sorted residuals are the weights, and their order is the walk round the corners.
    float below = 0;
    for (int at = point; at < corners * count; at += count) {
      const VertexKey step = VertexKey::of(keys[at]);
      const float residual = weights[at];
      keys[at] = key.bits();
      weights[at] = residual - below;
      numbers[at] = at;
      key = key + step;
      below = residual;
    }
    weights[point] += 1 - below;
  }

  MENDFIELD_KERNEL void elevate(int point) const {
    float sum = 0;
    for (int j = corners - 1; j > 0; --j) {
      const float scaled = unfused_product(features[(j - 1) * count + point], scales[j - 1]);
      elevated[j * count + point] = sum - unfused_product(static_cast<float>(j), scaled);
      sum += scaled;
    }
    elevated[point] = sum;
  }

  /// Leaves the residuals, the least first, in `weights` and their axes' steps in `keys`. Returns corner 0.
  MENDFIELD_KERNEL VertexKey rank_residuals(int point) const {
    const auto period = static_cast<float>(corners);
    const float inverse_period = 1 / period;
    const auto origin_of = [&](int a) { return std::rint(elevated[a * count + point] * inverse_period); };
    const auto residual_of = [&](int a, float origin) {
      return elevated[a * count + point] - unfused_product(origin, period);
    };
    int excess = 0;
    for (int a = 0; a < corners; ++a) excess += static_cast<int>(origin_of(a));

    VertexKey key{0, 0};
    for (int a = 0; a < corners; ++a) {
      float origin = origin_of(a);
      const float residual = residual_of(a, origin);
      int rank = excess;
      for (int b = 0; b < corners; ++b) {
        const float other = residual_of(b, origin_of(b));
        rank += static_cast<int>(b < a ? residual <= other : residual < other);
      }
      origin += static_cast<float>(static_cast<int>(rank < 0) - static_cast<int>(rank >= corners));
      const int corner = corners - 1 - (rank % corners + corners) % corners;
      weights[corner * count + point] = residual_of(a, origin) * inverse_period;
      keys[corner * count + point] = steps[a].bits();
      if (corner_of_axis) corner_of_axis[a * count + point] = static_cast<std::uint8_t>(corner);
      key = key + steps[a] * -static_cast<int>(origin);
    }
    return key;
  }
};

/// Fills the lattice's vertices and pieces from the sorted corners, and returns each vertex's key.
DeviceBuffer<std::uint64_t> number_vertices(Address<const std::uint64_t> keys, Address<const int> numbers,
                                            DeviceLattice& lattice) {
  const int point_count = lattice.point_count;
  const int count = point_count * lattice.corners;
  // One running sum counts the vertices in its upper half, and the pieces in its lower.
  constexpr std::uint64_t kVertex = std::uint64_t{1} << 32U;
  DeviceBuffer<std::uint64_t> tally_buffer;
  const Address<std::uint64_t> tallies = tally_buffer.uninitialised(Device::cuda, count);
  launch(count, [=] MENDFIELD_LAMBDA(int i) {
    tallies[i] = i == 0 || keys[i] != keys[i - 1] ? kVertex + 1 : i % kPieceLength == 0 ? 1 : 0;
  });
  running_sum(tallies, count);
  const std::uint64_t total = fetch(tallies + (count - 1), 1)[0];
  lattice.vertex_count = static_cast<int>(total / kVertex);
  lattice.piece_count = static_cast<int>(total % kVertex);

  DeviceBuffer<std::uint64_t> key_buffer;
  const Address<std::uint64_t> vertex_keys = key_buffer.uninitialised(Device::cuda, lattice.vertex_count);
  const Address<const float> weights = lattice.weights.address();
  const Address<int> vertices = lattice.vertices.uninitialised(Device::cuda, count);
  const Address<Source> sources = lattice.sources.uninitialised(Device::cuda, count);
  const Address<int> first_source = lattice.first_source.uninitialised(Device::cuda, lattice.piece_count + 1);
  const Address<int> first_piece = lattice.first_piece.uninitialised(Device::cuda, lattice.vertex_count + 1);
  launch(count, [=] MENDFIELD_LAMBDA(int i) {
    const int vertex = static_cast<int>(tallies[i] / kVertex) - 1;
    const int piece = static_cast<int>(tallies[i] % kVertex) - 1;
    const std::uint64_t begins = tallies[i] - (i == 0 ? 0 : tallies[i - 1]);
    vertices[numbers[i]] = vertex;
    sources[i] = {numbers[i] % point_count, weights[numbers[i]]};
    if (begins > 0) first_source[piece] = i;
    if (begins > kVertex) {
      first_piece[vertex] = piece;
      vertex_keys[vertex] = keys[i];
    }
    if (i == count - 1) {
      first_source[piece + 1] = count;
      first_piece[vertex + 1] = piece + 1;
    }
  });
  return key_buffer;
}

/// The place of `key` among ascending keys, or -1.
MENDFIELD_KERNEL int find_vertex(Address<const std::uint64_t> keys, int count, VertexKey key) {
  int first = 0;
  for (int length = count; length > 1; length -= length / 2) {
    if (keys[first + length / 2] <= key.bits()) first += length / 2;
  }
  return keys[first] == key.bits() ? first : -1;
}

void find_neighbours(Address<const std::uint64_t> keys, Address<const VertexKey> steps,
                     DeviceLattice& lattice) {
  const int count = lattice.vertex_count;
  const Address<Adjacent> adjacent =
      lattice.adjacent.uninitialised(Device::cuda, static_cast<std::size_t>(count) * lattice.corners);
  launch_table(lattice.corners, count, [=] MENDFIELD_LAMBDA(int axis, int vertex) {
    const VertexKey key = VertexKey::of(keys[vertex]);
    adjacent[std::int64_t{axis} * count + vertex] = {find_vertex(keys, count, key + steps[axis] * -1),
                                                     find_vertex(keys, count, key + steps[axis])};
  });
}

/// As `own_weights`, which explains the two ways from one corner to another.
void find_diagonal(const DeviceLattice& lattice, Address<const std::uint8_t> corner_of_axis,
                   Address<float> diagonal) {
  const int count = lattice.point_count;
  const int corners = lattice.corners;
  const std::int64_t vertex_count = lattice.vertex_count;
  const float gain = lattice_gain(corners);
  const Address<const int> vertices = lattice.vertices.address();
  const Address<const float> weights = lattice.weights.address();
  const Address<const Adjacent> adjacent = lattice.adjacent.address();
  launch(count, [=] MENDFIELD_LAMBDA(int point) {
    const auto carried = [&](int from, int steps, bool forwards) {
      int vertex = vertices[from * count + point];
      float share = 1;
      for (int axis = 0; axis < corners; ++axis) {
        const int ahead = (corner_of_axis[axis * count + point] - from + corners) % corners;
        if (forwards ? ahead >= steps : ahead < corners - steps) continue;
        const Adjacent around = adjacent[axis * vertex_count + vertex];
        vertex = forwards ? around.next : around.previous;
        if (vertex < 0) return 0.0F;
        share /= 2;
      }
      return share;
    };
    double sum = 0;
    for (int from = 0; from < corners; ++from) {
      for (int steps = 1; steps <= corners; ++steps) {
        const float back =
            steps == corners ? 1 + carried(from, corners, false) : carried(from, corners - steps, false);
        sum += weights[from * count + point] * (carried(from, steps, true) + back) *
               weights[(from + steps) % corners * count + point];
      }
    }
    diagonal[point] = gain * static_cast<float>(sum);
  });
}

}  // namespace

DeviceLattice::DeviceLattice(const FeaturePlanes& features, Address<float> diagonal)
    : point_count(features.count), corners(features.dimensions + 1) {
  const int count = point_count * corners;
  DeviceBuffer<float> scales;
  DeviceBuffer<VertexKey> steps;
  DeviceBuffer<float> elevated;
  DeviceBuffer<std::uint64_t> keys;
  DeviceBuffer<int> numbers;
  DeviceBuffer<std::uint8_t> corner_of_axis;
  if (diagonal) corner_of_axis.uninitialised(Device::cuda, count);
  launch(point_count,
         LocateSimplex{point_count, corners, features.values.address(),
                       scales.upload(Device::cuda, elevation_scales(features.dimensions)),
                       steps.upload(Device::cuda, axis_steps(features.dimensions)),
                       elevated.uninitialised(Device::cuda, count), keys.uninitialised(Device::cuda, count),
                       weights.uninitialised(Device::cuda, count), numbers.uninitialised(Device::cuda, count),
                       corner_of_axis.address()});
  elevated = {};
  sort_by_key(keys.address(), numbers.address(), count);
  const DeviceBuffer<std::uint64_t> vertex_keys = number_vertices(keys.address(), numbers.address(), *this);
  find_neighbours(vertex_keys.address(), steps.address(), *this);
  if (diagonal) find_diagonal(*this, corner_of_axis.address(), diagonal);
}

}  // namespace mendfield::gauss
