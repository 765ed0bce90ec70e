// An AxisMap laid out for SIMD: each few outputs in a row share one dense block of weights.
#pragma once

#include <vector>

#include "linear/axis_map.h"
#include "linear/kernels.h"

namespace mendfield::linear {

class TiledMap {
 public:
  explicit TiledMap(const AxisMap& map);

  /// As `AxisMap::apply`. The inputs must be finite, since some are multiplied by zero.
  void apply(const float* in, float* out) const;

 private:
  int outputs_;
  std::vector<MapTile> tiles_;
  std::vector<float> weights_;
};

}  // namespace mendfield::linear
