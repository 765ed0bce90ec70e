#include <algorithm>
#include <cmath>

#include "compute/job.h"
#include "compute/scratch.h"
#include "core/check.h"
#include "gauss/device_filter.h"
#include "gauss/normalized_filter.h"
#include "mendfield/filter.h"

namespace mendfield {
namespace gauss {
namespace {

void filter_in_tiles(const Tiling& tiling, const NormalizedFilter& filter, const ImageView& values,
                     float* out) {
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
      require_finite_values({rows + i, 1}, tiling.describe(tile, static_cast<int>(i / stride)));
    }
    pass.splat(tile, rows);
  });
  pass.blur();
  tiling.parallel([&](const Tile& tile) {
    float* rows = cleared_rows(tile);
    pass.slice(tile, 1, rows);
    tiling.write_rows(tile, rows, stride, values.channels, out);
  });
}

}  // namespace

Image<float> filter_array(const Tiling& tiling, const NormalizedFilter& filter, const ImageView& values) {
  Image<float> filtered(values.height, values.width, values.channels);
  filter_in_tiles(tiling, filter, values, filtered.row(0));
  return filtered;
}

}  // namespace gauss

FilterResult gaussian_filter(const PointGrid& grid, const ImageView& values, const Features& features,
                             const FilterOptions& options, const RunOptions& run) {
  gauss::Tiling(grid).require_shape("the array of values", values);
  Image<float> filtered(values.height, values.width, values.channels);
  FilterResult result =
      gaussian_filter_to(filtered.elements(), Device::cpu, grid, values, features, options, run);
  result.values = std::move(filtered);
  return result;
}

FilterResult gaussian_filter_to(std::span<float> out, Device memory, const PointGrid& grid,
                                const ImageView& values, const Features& features,
                                const FilterOptions& options, const RunOptions& run) {
  FilterResult result;
  Job::run_anywhere(run, result.summary, [&](Job& job) {
    const gauss::Tiling tiling(grid);
    tiling.require_shape("the array of values", values);
    require(std::ssize(out) == grid.point_count() * values.channels, "there is room for {} of the {} values",
            out.size(), grid.point_count() * values.channels);
    job.report("filtering", 0, 1);
    if (job.device() == Device::cuda) {
      const auto filter = gauss::make_device_filter(tiling, features, options);
      result.method = filter->method();
      job.lap("build");
      gauss::filter_on_device(tiling, *filter, values, out, memory);
      finish(Device::cuda);
    } else {
      tiling.require_array("the array of values", values);
      require(memory == Device::cpu, "the output is in GPU memory, and device is cpu");
      const gauss::NormalizedFilter filter(tiling, features, options);
      result.method = filter.method();
      job.lap("build");
      gauss::filter_in_tiles(tiling, filter, values, out.data());
    }
    job.lap("filter");
  });
  return result;
}

}  // namespace mendfield
