#include "depth/terrain/local_means.h"

#include "compute/pixels.h"
#include "linear/axis_map.h"

namespace mendfield::depth::terrain {
namespace {

/// Interpolates from half as many pixels. Its transpose sums into them.
linear::AxisMap doubling(int fine) {
  std::vector<double> places(fine);
  for (int i = 0; i < fine; ++i) places[i] = (i - 0.5) / 2;
  return linear::AxisMap::sampling((fine + 1) / 2, places);
}

}  // namespace

Image<float> local_means(const Image<float>& sums, std::span<const float> prior, Pooling pooling) {
  const int channels = sums.channels() - 1;
  Image<float> means;
  if (sums.height() == 1 && sums.width() == 1) {
    means.assign(1, 1, channels);
    std::ranges::copy(prior, means.row(0));
  } else {
    const linear::AxisMap rows = doubling(sums.height());
    const linear::AxisMap columns = doubling(sums.width());
    const Image<float> wider = local_means(linear::resampled(sums, rows.transposed(), columns.transposed()),
                                           prior, {pooling.halvings - 1, pooling.borrowed});
    means = linear::resampled(wider, rows, columns);
    if (pooling.halvings > 0) return means;
  }
  for_pixels_on_cpu({sums.height(), sums.width()}, [&](int y, int x) {
    for (int c = 0; c < channels; ++c) {
      means(y, x, c) =
          (sums(y, x, c) + pooling.borrowed * means(y, x, c)) / (sums(y, x, channels) + pooling.borrowed);
    }
  });
  return means;
}

}  // namespace mendfield::depth::terrain
