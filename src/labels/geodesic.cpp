#include "labels/geodesic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "compute/parallel.h"
#include "embedding/shortest_paths.h"
#include "labels/cell_array.h"
#include "mendfield/embedding.h"

namespace mendfield::labels {
namespace {

/// The guide under a Gaussian, so that noise does not add up along paths.
Image<float> smoothed(const Space& space, const Guide& guide) {
  return gaussian_filter(space.grid(), guide.values, {space.widths(1)},
                         {.normalization = Normalization::after}, {.threads = thread_count()})
      .values;
}

/// Cells of `steps` pixels along z, y and x, of about equal length.
struct PathGrid {
  explicit PathGrid(const Space& space) {
    constexpr double kMostCells = 24000;
    const PointGrid& fine = space.grid();
    for (int length = 1;; ++length) {
      const auto pixels = space.widths(length);
      std::ranges::transform(pixels, steps.end() - pixels.size(),
                             [](double count) { return std::max(1, static_cast<int>(count)); });
      grid = {(fine.height - 1) / steps[1] + 1, (fine.width - 1) / steps[2] + 1,
              (fine.slices - 1) / steps[0] + 1};
      if (static_cast<double>(grid.point_count()) <= kMostCells) break;
    }
  }

  /// Of the cells whose centres surround the pixel (z, y, x), the one whose mean is nearest to `value`.
  [[nodiscard]] std::pair<int, int> likest_cell(const Image<float>& means, std::array<int, 3> pixel,
                                                const float* value) const {
    const std::array<int, 3> sizes = {grid.slices, grid.height, grid.width};
    std::pair<int, int> best;
    float least = INFINITY;
    for (unsigned corner = 0; corner < (grid.slices > 1 ? 8U : 4U); ++corner) {
      std::array<int, 3> cell{};
      for (unsigned axis = 0; axis < 3; ++axis) {
        const int shift = (corner >> (2 - axis) & 1U) != 0 ? steps[axis] / 2 : -steps[axis] / 2;
        cell[axis] = std::clamp((pixel[axis] + shift) / steps[axis], 0, sizes[axis] - 1);
      }
      const float* mean = &means(cell[0] * grid.height + cell[1], cell[2]);
      float distance = 0;
      for (int c = 0; c < means.channels(); ++c) distance += std::abs(mean[c] - value[c]);
      if (distance < least)
        std::tie(least, best) = std::pair(distance, std::pair(cell[0] * grid.height + cell[1], cell[2]));
    }
    return best;
  }

  std::array<int, 3> steps = {1, 1, 1};
  PointGrid grid;
};

}  // namespace

void spread_labels(const Space& space, const Guide& guide, Image<std::int16_t>& labels) {
  // Crossing the guide's whole range costs as much as this many pixels.
  constexpr double kEdgeLength = 400;
  const Image<float> values = guide.values.empty() ? Image<float>() : smoothed(space, guide);
  const embedding::PixelGraph graph(space.grid(), {space.widths(kEdgeLength), values});
  const auto all = labels.elements();
  std::vector<float> distances(all.size());
  std::vector<std::uint8_t> is_source(all.size());
  std::vector<std::int32_t> sources;
  for (std::int32_t pixel = 0; pixel < std::ssize(all); ++pixel) {
    if (all[pixel] >= 0) continue;
    distances[pixel] = embedding::kUnreached;
    graph.for_each_arc(pixel, [&](embedding::Arc arc) {
      if (all[arc.to] >= 0 && std::exchange(is_source[arc.to], 1) == 0) sources.push_back(arc.to);
    });
  }
  embedding::find_shortest_paths(graph, sources, distances, [&](int from, int to) { all[to] = all[from]; });
}

Image<float> geodesic_features(const Space& space, const Guide& guide, double strength, std::uint64_t seed) {
  // At a strength of 1, crossing the guide's whole range costs as much as this many pixels.
  constexpr double kEdgeLength = 100;
  constexpr int kDimensions = 5;
  constexpr int kLandmarks = 32;
  const PointGrid& fine = space.grid();
  const PathGrid cells(space);
  const Image<float> means = cell_means(fine, cells.steps, guide.values).values;
  std::vector<double> widths = space.widths(1);
  for (std::size_t axis = 0; axis < widths.size(); ++axis)
    widths[axis] /= cells.steps[3 - widths.size() + axis];
  const int dimensions = static_cast<int>(std::min<std::int64_t>(kDimensions, cells.grid.point_count() - 1));
  const Image<float> places =
      isomap(cells.grid, {widths, means, {1 / (kEdgeLength * strength)}},
             {.dimensions = dimensions, .landmarks = kLandmarks, .run = {thread_count(), Device::cpu, seed}})
          .features;

  Image<float> features(fine.rows(), fine.width, dimensions + guide.values.channels());
  parallel_rows(fine.rows(), fine.width, [&](int row) {
    for (int x = 0; x < fine.width; ++x) {
      const float* value = &guide.values(row, x);
      const auto [cell_row, cell_x] =
          cells.likest_cell(means, {row / fine.height, row % fine.height, x}, value);
      std::copy_n(value, guide.values.channels(),
                  std::copy_n(&places(cell_row, cell_x), dimensions, &features(row, x)));
    }
  });
  return features;
}

}  // namespace mendfield::labels
