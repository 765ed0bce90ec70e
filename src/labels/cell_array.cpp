#include "labels/cell_array.h"

#include <bit>
#include <cmath>

#include "compute/parallel.h"
#include "compute/scratch.h"
#include "gauss/normalized_filter.h"

namespace mendfield::labels {
namespace {

void add_scaled(const float* from, float factor, std::size_t count, float* to) {
  for (std::size_t i = 0; i < count; ++i) to[i] += factor * from[i];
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
  const Triple size = GridBox::whole(grid).size;
  CellArray array;
  for (int axis = 0; axis < 3; ++axis) {
    array.cells.size[axis] = (size[axis] - 1) / cell[axis] + 1;
    array.scale[axis] = cell[axis];
  }
  array.values.assign(array.cells.rows(), array.cells.width(), channels);
  const std::size_t row_size = std::size_t{1} * grid.width * channels;
  Scratch<float> scratch(row_size);
  parallel_rows(array.cells.rows(), cell[0] * cell[1] * grid.width, [&](int cell_row) {
    const int z = array.cells.z_of(cell_row) * cell[0];
    const int y = array.cells.y_of(cell_row) * cell[1];
    const GridBox band = {{z, y, 0},
                          {std::min(cell[0], size[0] - z), std::min(cell[1], size[1] - y), size[2]}};
    float* sums = scratch.mine();
    std::fill_n(sums, row_size, 0.0F);
    for (int row = 0; row < band.rows(); ++row) add_row(band.row_in(grid, row), sums);
    for (int x = 0; x < grid.width; x += cell[2]) {
      const int columns = std::min(cell[2], grid.width - x);
      const float share = 1 / static_cast<float>(band.rows() * columns);
      for (int i = 0; i < columns; ++i, sums += channels) {
        add_scaled(sums, share, channels, &array.values(cell_row, x / cell[2]));
      }
    }
  });
  return array;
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
  const std::size_t row_size = std::size_t{1} * values.width() * values.channels();
  return wide_blur(space, width, values.channels(),
                   [&](int row, float* sums) { add_scaled(values.row(row), 1, row_size, sums); });
}

CellArray blurred_further(const Space& space, const CellArray& array, double width) {
  return blur_cells(space, array, width, 0);
}

Enlarger::Enlarger(const CellArray& array, const GridBox& box)
    : array_(array),
      box_(box),
      channels_(array.values.channels()),
      first_cell_(locate(2, box.first[2]).cell),
      columns_(box.width()) {
  for (int column = 0; column < box.width(); ++column) {
    columns_[column] = locate(2, box.first[2] + column);
    columns_[column].cell -= first_cell_;
  }
  mixed_.resize(std::size_t{1} * (columns_.back().cell + 2) * channels_);
}

Enlarger::Between Enlarger::locate(int axis, int pixel) const {
  const double place = std::clamp<double>((pixel + 0.5) / array_.scale[axis] - 0.5 - array_.cells.first[axis],
                                          0, array_.cells.size[axis] - 1);
  const auto cell = static_cast<int>(place);
  return {cell, static_cast<float>(place - cell)};
}

void Enlarger::seek(int row) {
  const Between z = locate(0, box_.z_of(row));
  const Between y = locate(1, box_.y_of(row));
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
  parallel_ranges(box.rows(), kRowsPerTask, [&](std::int64_t begin, std::int64_t end) {
    Enlarger enlarger(array, box);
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
