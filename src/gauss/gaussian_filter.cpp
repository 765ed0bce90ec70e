#include <algorithm>
#include <cmath>

#include "core/check.h"

#include "compute/job.h"
#include "compute/scratch.h"
#include "gauss/normalized_filter.h"
#include "mendfield/filter.h"

namespace mendfield {

Image<float> gauss::filter_array(const Tiling& tiling, const NormalizedFilter& filter,
                                 const ImageView& values) {
  const std::size_t stride = row_stride(values.channels);
  NormalizedFilter::Pass pass(filter, stride);
  Scratch<float> scratch(tiling.plane_size() * stride);
  const auto cleared_rows = [&](const Tile& tile) {
    std::fill_n(scratch.mine(), tile.padded_count() * stride, 0.0F);
    return scratch.mine();
  };
  tiling.parallel([&](const Tile& tile) {
    float* rows = cleared_rows(tile);
    tiling.read_rows(tile, values, stride, rows);
    for (std::size_t i = 0; i < tile.count * stride; ++i) {
      if (std::isfinite(rows[i])) continue;
      refuse("the value at {} is {}", tiling.describe(tile, static_cast<int>(i / stride)), rows[i]);
    }
    pass.splat(tile, rows);
  });
  pass.blur();
  Image<float> filtered(values.height, values.width, values.channels);
  tiling.parallel([&](const Tile& tile) {
    float* rows = cleared_rows(tile);
    pass.slice(tile, 1, rows);
    tiling.write_rows(tile, rows, stride, values.channels, filtered.row(0));
  });
  return filtered;
}

FilterResult gaussian_filter(const PointGrid& grid, const ImageView& values, const Features& features,
                             const FilterOptions& options, const RunOptions& run) {
  FilterResult result;
  Job::run(run, result.summary, [&](Job& job) {
    const gauss::Tiling tiling(grid);
    tiling.require_array("the array of values", values);
    job.report("filtering", 0, 1);
    const gauss::NormalizedFilter filter(tiling, features, options);
    result.method = filter.method();
    job.lap("build");

    result.values = gauss::filter_array(tiling, filter, values);
    job.lap("filter");
  });
  return result;
}

}  // namespace mendfield
