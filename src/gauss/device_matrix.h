// The kernel matrix K on the GPU, by each of the three methods. Only .cu files include this.
#pragma once

#include <memory>

#include "compute/device_rows.h"
#include "gauss/features.h"

namespace mendfield::gauss {

/// out = base + weight diag(after) (K - diag(own)) diag(before) in. A matrix reads `input`, and gives each
/// element of its product to `store`, so that the other factors need no pass of their own.
struct Product {
  ConstRows in;
  Address<const float> before;
  Address<const float> after;
  Address<const float> own;  ///< Empty if it is 0.
  float weight = 1;
  ConstRows base;  ///< Empty if it is 0.
  Rows out;

  MENDFIELD_KERNEL Quad input(int point, int quad) const {
    return Quad{}.add(before[point], in(point, quad));
  }

  MENDFIELD_KERNEL void store(int point, int quad, Quad sum) const {
    if (own) sum.add(-own[point], input(point, quad));
    Quad result = base.data ? base(point, quad) : Quad{};
    out(point, quad) = result.add(weight * after[point], sum);
  }
};

class DeviceMatrix {
 public:
  virtual ~DeviceMatrix() = default;
  virtual void multiply(const Product& product) const = 0;
};

/// A plane of `count` values for each dimension, in units of its width.
struct FeaturePlanes {
  DeviceBuffer<float> values;
  int count = 0;
  int dimensions = 0;
};

std::unique_ptr<DeviceMatrix> make_exact_matrix(FeaturePlanes features, bool own_term);
std::unique_ptr<DeviceMatrix> make_separable_matrix(const PointGrid& grid, const FeatureWidths& widths);
/// `diagonal`, if it is not empty, gets K[i][i].
std::unique_ptr<DeviceMatrix> make_lattice_matrix(const FeaturePlanes& features, Address<float> diagonal);

}  // namespace mendfield::gauss
