// Splatting, blurring and slicing on the GPU. A thread takes four channels of one vertex or point.
#include <array>
#include <utility>

#include "gauss/device_lattice.h"
#include "gauss/simplex.h"

namespace mendfield::gauss {
namespace {

void splat(const DeviceLattice& lattice, const Product& product, Rows pieces, Rows values) {
  const Address<const Source> sources = lattice.sources.address();
  const Address<const int> first_source = lattice.first_source.address();
  launch_table(lattice.piece_count, values.quads, [=] MENDFIELD_LAMBDA(int piece, int quad) {
    Quad sum{};
    const int end = first_source[piece + 1];
#pragma unroll 8
    for (int i = first_source[piece]; i < end; ++i) {
      const Source source = sources[i];
      sum.add(source.weight, product.input(source.point, quad));
    }
    pieces(piece, quad) = sum;
  });
  const Address<const int> first_piece = lattice.first_piece.address();
  launch_table(lattice.vertex_count, values.quads, [=] MENDFIELD_LAMBDA(int vertex, int quad) {
    Quad sum{};
    const int end = first_piece[vertex + 1];
#pragma unroll 8
    for (int piece = first_piece[vertex]; piece < end; ++piece) sum.add(1, pieces(piece, quad));
    values(vertex, quad) = sum;
  });
}

/// With the taps (1/2, 1, 1/2).
void blur(const DeviceLattice& lattice, int axis, ConstRows from, Rows to) {
  const Address<const Adjacent> adjacent =
      lattice.adjacent.address() + std::int64_t{axis} * lattice.vertex_count;
  launch_table(lattice.vertex_count, to.quads, [=] MENDFIELD_LAMBDA(int vertex, int quad) {
    const Adjacent around = adjacent[vertex];
    Quad sum = from(vertex, quad);
    if (around.previous >= 0) sum.add(0.5F, from(around.previous, quad));
    if (around.next >= 0) sum.add(0.5F, from(around.next, quad));
    to(vertex, quad) = sum;
  });
}

void slice(const DeviceLattice& lattice, ConstRows values, const Product& product) {
  const int count = lattice.point_count;
  const int corners = lattice.corners;
  const float gain = lattice_gain(corners);
  const Address<const int> vertices = lattice.vertices.address();
  const Address<const float> weights = lattice.weights.address();
  launch_table(count, values.quads, [=] MENDFIELD_LAMBDA(int point, int quad) {
    Quad sum{};
#pragma unroll 3
    for (int k = 0; k < corners; ++k) {
      sum.add(gain * weights[k * count + point], values(vertices[k * count + point], quad));
    }
    product.store(point, quad, sum);
  });
}

class LatticeMatrix final : public DeviceMatrix {
 public:
  LatticeMatrix(const FeaturePlanes& features, Address<float> diagonal) : lattice_(features, diagonal) {}

  void multiply(const Product& product) const override {
    std::array<DeviceBuffer<Quad>, 2> buffers;
    Rows values = make_rows(buffers[0], lattice_.vertex_count, product.in.quads);
    Rows spare = make_rows(buffers[1], lattice_.piece_count, product.in.quads);
    splat(lattice_, product, spare, values);
    for (int axis = 0; axis < lattice_.corners; ++axis) {
      blur(lattice_, axis, values, spare);
      std::swap(values, spare);
    }
    slice(lattice_, values, product);
  }

 private:
  DeviceLattice lattice_;
};

}  // namespace

std::unique_ptr<DeviceMatrix> make_lattice_matrix(const FeaturePlanes& features, Address<float> diagonal) {
  return std::make_unique<LatticeMatrix>(features, diagonal);
}

}  // namespace mendfield::gauss
