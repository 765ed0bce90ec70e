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
};

/// A pixel in some channel, relative to the top left pixel of a cell.
struct Site {
  int channel = 0;
  Offset pixel;

  bool operator==(const Site&) const = default;
};

class Stencil {
 public:
  /// Sets every coefficient to zero.
  void reset(const Grid& grid, StencilShape shape);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] StencilShape shape() const { return shape_; }
  [[nodiscard]] int parts() const { return kParts * shape_.channels; }
  /// Where a site lies in a vector of one plane per channel.
  [[nodiscard]] std::ptrdiff_t at(Site site) const {
    return site.channel * grid_.plane_size() + grid_.at(site.pixel);
  }
  static Site site_of(int part) { return {part / kParts, corner_of(part % kParts)}; }
  static int part_of(Site site) { return site.channel * kParts + linear::part_of(site.pixel); }

  /// A vector.
  [[nodiscard]] float* ground() const { return planes_[0]; }
  /// -A_pq, indexed by cell. A pair of sites shares one value. Only the multigrid uses p = q.
  [[nodiscard]] float* coupling(Site p, Site q) const;
  /// Whether p's cell, and not q's, holds their coupling.
  static bool owns(Site p, Site q);

  /// Calls `visit(q)` for each site that the stencil joins to p, and for p.
  template <class Visit>
  void for_neighbours(Site p, const Visit& visit) const {
    for (int channel = 0; channel < shape_.channels; ++channel) {
      for_offsets(-shape_.radius, shape_.radius, [&](Offset step) { visit(Site{channel, p.pixel + step}); });
    }
  }

 private:
  Grid grid_;
  StencilShape shape_;
  Planes planes_;
};

}  // namespace mendfield::linear
