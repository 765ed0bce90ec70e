// A symmetric operator on images of one or two channels:
//
//   (A x)_p = ground_p x_p + sum over neighbours q of coupling_pq (x_p - x_q).
//
// In this form float32 keeps constants exactly in the null space of the couplings, however large they are.
#pragma once

#include "linear/grid.h"

namespace mendfield::linear {

struct StencilShape {
  int radius = 1;
  int channels = 1;

  /// What a grid must allow for the multigrid of this stencil.
  [[nodiscard]] int reach() const { return radius / 2 * 2 + 4; }
  bool operator==(const StencilShape&) const = default;
};

/// A pixel in some channel, relative to the top left pixel of a cell.
struct Node {
  int channel = 0;
  Offset pixel;

  bool operator==(const Node&) const = default;
};

class Stencil {
 public:
  static int plane_count(StencilShape shape);

  Stencil() = default;
  /// Its coefficients lie in `planes`.
  Stencil(const Grid& grid, StencilShape shape, float* planes)
      : grid_(grid), shape_(shape), planes_(planes) {}

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] StencilShape shape() const { return shape_; }
  [[nodiscard]] int parts() const { return kParts * shape_.channels; }
  /// Where a node lies in a vector of one plane per channel.
  [[nodiscard]] std::ptrdiff_t at(Node node) const {
    return node.channel * grid_.plane_size() + grid_.at(node.pixel);
  }
  static Node node_of(int part) { return {part / kParts, corner_of(part % kParts)}; }
  static int part_of(Node node) { return node.channel * kParts + linear::part_of(node.pixel); }

  /// A vector.
  [[nodiscard]] float* ground() const { return planes_; }
  /// -A_pq, indexed by cell. A pair of nodes shares one value. Only the multigrid uses p = q.
  [[nodiscard]] float* coupling(Node p, Node q) const;
  /// For one channel: the plane of each pixel's coupling to the neighbour at `step`, which it must own.
  [[nodiscard]] float* couplings_to(Offset step) const { return coupling({}, {0, step}); }
  /// Whether p's cell, and not q's, holds their coupling.
  static bool owns(Node p, Node q);

  /// Calls `visit(q)` for each node that the stencil joins to p, and for p.
  template <class Visit>
  void for_neighbours(Node p, const Visit& visit) const {
    for (int channel = 0; channel < shape_.channels; ++channel) {
      for_offsets(-shape_.radius, shape_.radius, [&](Offset step) { visit(Node{channel, p.pixel + step}); });
    }
  }

 private:
  Grid grid_;
  StencilShape shape_;
  float* planes_ = nullptr;
};

}  // namespace mendfield::linear
