// The permutohedral lattice on the GPU. Only .cu files include this.
//
// Sorting all simplices' corners by their keys brings those of one vertex together. Splatting is then a sum
// over a stretch of the sorted list, which needs no atomic addition and gives the same bits on every run. A
// vertex in a flat part of a photo has thousands of corners, so its stretch is cut into pieces.
#pragma once

#include "gauss/device_matrix.h"

namespace mendfield::gauss {

/// A point, and its barycentric weight at some vertex.
struct alignas(8) Source {
  int point;
  float weight;
};

/// A vertex's neighbours along one axis, or -1.
struct alignas(8) Adjacent {
  int previous;
  int next;
};

struct DeviceLattice {
  /// Also fills `diagonal`, if it is not empty, with what each point receives of its own splat.
  DeviceLattice(const FeaturePlanes& features, Address<float> diagonal);

  int point_count;
  int corners;  ///< d + 1, which is also the number of axes.
  int vertex_count = 0;
  int piece_count = 0;
  DeviceBuffer<int> vertices;       ///< A plane of points for each corner.
  DeviceBuffer<float> weights;      ///< Likewise.
  DeviceBuffer<Source> sources;     ///< Every corner, in the order of the vertices.
  DeviceBuffer<int> first_source;   ///< Of each piece, and then the end.
  DeviceBuffer<int> first_piece;    ///< Of each vertex, and then the end.
  DeviceBuffer<Adjacent> adjacent;  ///< A plane of vertices for each axis.
};

}  // namespace mendfield::gauss
