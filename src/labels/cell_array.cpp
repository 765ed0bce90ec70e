#include "labels/cell_array.h"

#include <bit>
#include <cmath>

#include "compute/parallel.h"
#include "compute/scratch.h"
#include "gauss/normalized_filter.h"
#include "linear/axis_map.h"

namespace mendfield::labels {
namespace {

using linear::AxisMap;

void add_scaled(const float* from, float factor, std::size_t count, float* to) {
  for (std::size_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

auto row_adder(const Image<float>& values) {
  return [&values](int row, float* sums) {
    add_scaled(values.row(row), 1, std::size_t{1} * values.width() * values.channels(), sums);
  };
}

/// `variance_done` is what the cells have been blurred by already, in squared cells.
CellArray blur_cells(const Space& space, const CellArray& array, double width, double variance_done) {
  constexpr double kNoBlur = 0.1;
  std::vector<double> widths(3);
  for (int axis = 0; axis < 3; ++axis) {
    const double cells = width / space.spacing_along(axis) / array.scale[axis];
    const double variance = cells * cells - (array.scale[axis] > 1 ? variance_done : 0);
    widths[axis] = std::sqrt(std::max(variance, kNoBlur * kNoBlur));
  }
  const gauss::Tiling tiling(array.cells.grid());
  const gauss::NormalizedFilter filter(tiling, {widths}, {FilterMethod::separable, Normalization::after});
  return {gauss::filter_array(tiling, filter, array.values), array.cells, array.scale};
}

}  // namespace

CellArray cell_means(const PointGrid& grid, const Triple& cell, int channels, RowAdder add_row) {
  const AxisMap slices = AxisMap::block_means(grid.slices, cell[0]);
  const AxisMap rows = AxisMap::block_means(grid.height, cell[1]);
  const AxisMap columns = AxisMap::block_means(grid.width, cell[2]);
  CellArray array;
  array.cells.size = {slices.outputs(), rows.outputs(), columns.outputs()};
  std::ranges::copy(cell, array.scale.begin());
  array.values.assign(array.cells.rows(), array.cells.width(), channels);
  const std::size_t row_size = std::size_t{1} * grid.width * channels;
  Scratch<float> scratch(row_size);
  parallel_rows(array.cells.rows(), cell[0] * cell[1] * grid.width, [&](int cell_row) {
    const int z = array.cells.z_of(cell_row);
    const int y = array.cells.y_of(cell_row);
    const GridBox band = {
        {slices.first_input(z), rows.first_input(y), 0},
        {static_cast<int>(slices.weights(z).size()), static_cast<int>(rows.weights(y).size()), grid.width}};
    float* sums = scratch.mine();
    std::fill_n(sums, row_size, 0.0F);
    for (int row = 0; row < band.rows(); ++row) add_row(band.row_in(grid, row), sums);
    for (int x = 0; x < columns.outputs(); ++x) {
      const float share = columns.weights(x)[0] / static_cast<float>(band.rows());
      for (std::size_t left = columns.weights(x).size(); left > 0; --left, sums += channels)
        add_scaled(sums, share, channels, &array.values(cell_row, x));
    }
  });
  return array;
}

CellArray cell_means(const PointGrid& grid, const Triple& cell, const Image<float>& values) {
  return cell_means(grid, cell, values.channels(), row_adder(values));
}

CellArray wide_blur(const Space& space, double width, int channels, RowAdder add_row) {
  // Averaging over a cell has the variance 1/12, and interpolating between cells 1/6.
  constexpr double kCellVariance = 0.25;
  Triple cell{};
  for (int axis = 0; axis < 3; ++axis) {
    const double pixels = std::clamp<double>(width / space.spacing_along(axis), 1, kLargestCell);
    cell[axis] = static_cast<int>(std::bit_floor(static_cast<unsigned>(pixels)));
  }
  return blur_cells(space, cell_means(space.grid(), cell, channels, add_row), width, kCellVariance);
}

CellArray wide_blur(const Space& space, double width, const Image<float>& values) {
  return wide_blur(space, width, values.channels(), row_adder(values));
}

CellArray blurred_further(const Space& space, const CellArray& array, double width) {
  return blur_cells(space, array, width, 0);
}

std::vector<Enlarger::Between> Enlarger::taps_along(int axis, const CellArray& array, const GridBox& box) {
  std::vector<double> places(box.size[axis]);
  for (int pixel = box.first[axis]; double& place : places)
    place = (pixel++ + 0.5 - array.origin[axis]) / array.scale[axis] - 0.5 - array.cells.first[axis];
  const AxisMap map = AxisMap::sampling(array.cells.size[axis], places);
  std::vector<Between> taps(places.size());
  for (int i = 0; i < map.outputs(); ++i)
    taps[i] = {map.first_input(i), map.weights(i).size() > 1 ? map.weights(i)[1] : 0};
  return taps;
}

Enlarger::Enlarger(const CellArray& array, const GridBox& box)
    : array_(array),
      slices_(taps_along(0, array, box)),
      rows_(taps_along(1, array, box)),
      columns_(taps_along(2, array, box)),
      channels_(array.values.channels()),
      first_cell_(columns_.front().cell) {
  for (Between& column : columns_) column.cell -= first_cell_;
  mixed_.resize(std::size_t{1} * (columns_.back().cell + 2) * channels_);
}

void Enlarger::seek(int row) {
  const Between z = slices_[row / rows_.size()];
  const Between y = rows_[row % rows_.size()];
  const std::size_t cells_left = array_.cells.width() - first_cell_;
  const std::size_t count = std::min(mixed_.size(), cells_left * channels_);
  std::ranges::fill(mixed_, 0.0F);
  for (int corner = 0; corner < 4; ++corner) {
    const int next_slice = corner / 2;
    const int next_row = corner % 2;
    const float share = (next_slice == 1 ? z.share : 1 - z.share) * (next_row == 1 ? y.share : 1 - y.share);
    if (share == 0) continue;
    const int cell_row = (z.cell + next_slice) * array_.cells.size[1] + y.cell + next_row;
    add_scaled(&array_.values(cell_row, first_cell_), share, count, mixed_.data());
  }
}

Image<float> enlarged(const CellArray& array, const GridBox& box) {
  constexpr int kRowsPerTask = 32;
  Image<float> fine(box.rows(), box.width(), array.values.channels());
  const Enlarger prepared(array, box);
  parallel_ranges(box.rows(), kRowsPerTask, [&](std::int64_t begin, std::int64_t end) {
    Enlarger enlarger = prepared;
    for (auto row = static_cast<int>(begin); row < end; ++row) {
      enlarger.seek(row);
      float* out = fine.row(row);
      for (int x = 0; x < fine.width(); ++x) {
        for (int c = 0; c < fine.channels(); ++c) *out++ = enlarger(x, c);
      }
    }
  });
  return fine;
}

}  // namespace mendfield::labels
