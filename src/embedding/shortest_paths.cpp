#include "embedding/shortest_paths.h"

#include "compute/scratch.h"
#include "gauss/features.h"

namespace mendfield::embedding {

PixelGraph::PixelGraph(const gauss::Tiling& tiling, const Features& features) : grid_(tiling.grid()) {
  const gauss::FeatureReader reader(tiling, features);
  features_.assign(grid_.rows(), grid_.width, reader.dimensions());
  Scratch<float> scratch(tiling.plane_size() * reader.dimensions());
  tiling.parallel([&](const gauss::Tile& tile) {
    float* planes = scratch.mine();
    reader.read(tile, planes);
    tiling.for_each_row(tile, [&](int row, int at) {
      for (int k = 0; k < features_.channels(); ++k) {
        for (int x = 0; x < tile.width; ++x)
          features_(row, tile.x + x, k) = planes[k * tiling.plane_size() + at + x];
      }
    });
  });
}

}  // namespace mendfield::embedding
