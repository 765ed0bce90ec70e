// Where an input's pixels lie. Arrays of three are along z, y and x; an image has one slice.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/elements.h"
#include "gauss/tiling.h"

namespace mendfield::labels {

using Triple = std::array<int, 3>;

/// A part of a grid. An array over a box has `size[0] * size[1]` rows.
struct GridBox {
  static GridBox whole(const PointGrid& grid) { return {{}, {grid.slices, grid.height, grid.width}}; }
  static GridBox of_tile(const gauss::Tile& tile) {
    return {{tile.z, tile.y, tile.x}, {tile.slices, tile.height, tile.width}};
  }
  static GridBox of_row(const PointGrid& grid, int row) {
    return {{row / grid.height, row % grid.height, 0}, {1, 1, grid.width}};
  }

  [[nodiscard]] PointGrid grid() const { return {size[1], size[2], size[0]}; }
  [[nodiscard]] int rows() const { return size[0] * size[1]; }
  [[nodiscard]] int width() const { return size[2]; }
  [[nodiscard]] int z_of(int row) const { return first[0] + row / size[1]; }
  [[nodiscard]] int y_of(int row) const { return first[1] + row % size[1]; }
  /// The row of an array over the whole grid that is this row of the box.
  [[nodiscard]] int row_in(const PointGrid& outer, int row) const {
    return z_of(row) * outer.height + y_of(row);
  }
  /// With `margin` more pixels on each side, as far as the grid goes.
  [[nodiscard]] GridBox grown(const Triple& margin, const PointGrid& outer) const;
  bool operator==(const GridBox&) const = default;

  Triple first{};
  Triple size{};
};

/// The box of an array over `outer`. An empty array stays empty.
template <class T>
Image<T> crop(const Image<T>& array, const PointGrid& outer, const GridBox& box) {
  if (array.empty()) return {};
  Image<T> part(box.rows(), box.width(), array.channels());
  for (int row = 0; row < box.rows(); ++row) {
    std::copy_n(&array(box.row_in(outer, row), box.first[2]), box.width() * array.channels(), part.row(row));
  }
  return part;
}

/// Throws InvalidInput unless the view is given, in host memory, and within kMaxLabelPixels.
void require_label_array(std::string_view name, const ImageView& view);

/// For messages: "row 3, column 5".
std::string describe_pixel(const PointGrid& grid, int row, int column);

/// The pixels of one problem, and how far apart they are.
struct Space {
  gauss::Tiling tiling;
  /// Along (y, x), or (z, y, x) in a volume. The least is 1.
  std::vector<double> spacing;

  [[nodiscard]] const PointGrid& grid() const { return tiling.grid(); }
  /// Along z (0), y (1) or x (2).
  [[nodiscard]] double spacing_along(int axis) const {
    const int entry = axis + static_cast<int>(spacing.size()) - 3;
    return entry < 0 ? 1 : spacing[entry];
  }

  /// One length, in pixels of each axis.
  [[nodiscard]] std::vector<double> widths(double length) const {
    std::vector<double> per_axis = spacing;
    for (double& width : per_axis) width = length / width;
    return per_axis;
  }
};

}  // namespace mendfield::labels
