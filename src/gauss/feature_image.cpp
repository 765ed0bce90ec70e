#include "gauss/feature_image.h"

#include "compute/scratch.h"
#include "gauss/features.h"

namespace mendfield::gauss {

Image<float> feature_image(const PointGrid& grid, const Features& features) {
  const Tiling tiling(grid);
  const FeatureReader reader(tiling, features);
  Image<float> image(grid.rows(), grid.width, reader.dimensions());
  Scratch<float> scratch(tiling.plane_size() * reader.dimensions());
  tiling.parallel([&](const Tile& tile) {
    float* planes = scratch.mine();
    reader.read(tile, planes);
    tiling.for_each_row(tile, [&](int row, int at) {
      for (int k = 0; k < image.channels(); ++k) {
        const float* values = planes + k * tiling.plane_size() + at;
        for (int x = 0; x < tile.width; ++x) image(row, tile.x + x, k) = values[x];
      }
    });
  });
  return image;
}

}  // namespace mendfield::gauss
