#include "linear/tiled_map.h"

#include <algorithm>

namespace mendfield::linear {

TiledMap::TiledMap(const AxisMap& map) : outputs_(map.outputs()) {
  for (int first = 0; first < outputs_; first += kTileWidth) {
    const int end = std::min(first + kTileWidth, outputs_);
    int low = map.inputs();
    int high = 0;
    for (int i = first; i < end; ++i) {
      low = std::min(low, map.first_input(i));
      high = std::max(high, map.first_input(i) + static_cast<int>(map.weights(i).size()));
    }
    tiles_.push_back({low, high - low});
    const std::size_t start = weights_.size();
    weights_.resize(start + std::size_t{kTileWidth} * (high - low));
    for (int i = first; i < end; ++i) {
      for (std::size_t k = map.first_input(i) - low; const float weight : map.weights(i))
        weights_[start + k++ * kTileWidth + (i - first)] = weight;
    }
  }
}

void TiledMap::apply(const float* in, float* out) const {
  apply_tiles(tiles_, weights_.data(), in, outputs_, out);
}

}  // namespace mendfield::linear
