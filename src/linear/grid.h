// How the solver and the fields lay out an image.
//
// Pixels are grouped in 2x2 cells, and a plane stores the cells' four corners as four separate parts. Each
// part is one colour of a Gauss-Seidel sweep, and the first is the next level of the multigrid, so smoothing,
// restriction and interpolation all read consecutive memory. A margin of cells surrounds each part.
#pragma once

#include <cstddef>
#include <tuple>

#include "compute/aligned.h"
#include "compute/device.h"
#include "compute/offset.h"
#include "mendfield/image.h"

namespace mendfield::linear {

/// Consecutive cells that are worked on or skipped together.
inline constexpr int kChunk = kMaxLanes;
inline constexpr int kParts = 4;

using compute::Offset;

constexpr Offset corner_of(int part) { return {part / 2, part % 2}; }
constexpr int part_of(Offset pixel) { return (pixel.y & 1) * 2 + (pixel.x & 1); }

/// Calls `visit(offset)` for each offset of a square, row by row.
template <class Visit>
void for_offsets(int low, int high, const Visit& visit) {
  for (int y = low; y <= high; ++y) {
    for (int x = low; x <= high; ++x) visit(Offset{y, x});
  }
}

/// Between a chunk of a row, and its even and its odd pixels.
inline void split_chunk(const float* __restrict pixels, float* __restrict even, float* __restrict odd) {
  for (std::ptrdiff_t i = 0; i < kChunk / 2; ++i) {
    even[i] = pixels[2 * i];
    odd[i] = pixels[2 * i + 1];
  }
}
inline void merge_chunk(const float* __restrict even, const float* __restrict odd, float* __restrict pixels) {
  for (std::ptrdiff_t i = 0; i < kChunk / 2; ++i) {
    pixels[2 * i] = even[i];
    pixels[2 * i + 1] = odd[i];
  }
}

class Grid {
 public:
  Grid() = default;
  /// `reach` is the farthest that work on a pixel looks along either axis, in pixels.
  Grid(int height, int width, int reach);

  [[nodiscard]] constexpr int height() const { return height_; }
  [[nodiscard]] constexpr int width() const { return width_; }
  [[nodiscard]] Offset size() const { return {height_, width_}; }
  [[nodiscard]] int reach() const { return reach_; }
  bool operator==(const Grid&) const = default;
  [[nodiscard]] int cell_rows() const { return (height_ + 1) / 2; }
  [[nodiscard]] int cell_columns() const { return (width_ + 1) / 2; }
  /// Cells from one row of a part to the next.
  [[nodiscard]] constexpr int pitch() const { return pitch_; }
  [[nodiscard]] constexpr std::ptrdiff_t part_size() const { return part_size_; }
  [[nodiscard]] std::ptrdiff_t plane_size() const { return kParts * part_size(); }

  [[nodiscard]] constexpr int cell(int row, int column) const { return origin_ + row * pitch_ + column; }
  /// `plane[cell + at(offset)]` is the pixel at `offset` from the cell's top left one.
  [[nodiscard]] constexpr std::ptrdiff_t at(Offset offset) const {
    return part_of(offset) * part_size() + cell_shift(offset);
  }
  /// From a cell to the cell of that pixel.
  [[nodiscard]] constexpr int cell_shift(Offset offset) const {
    return (offset.y >> 1) * pitch_ + (offset.x >> 1);
  }
  [[nodiscard]] constexpr std::ptrdiff_t index(int y, int x) const { return origin_ + at({y, x}); }

  /// The grid with one pixel for each of this one's cells.
  [[nodiscard]] Grid coarser() const { return {cell_rows(), cell_columns(), reach_}; }

  void store_row(const float* pixels, int y, float* plane) const;
  void load_row(const float* plane, int y, float* pixels) const;
  /// Copies between a plane and rows of pixels that start `stride` floats apart.
  void store(const float* pixels, std::ptrdiff_t stride, float* plane) const;
  void load(const float* plane, float* pixels, std::ptrdiff_t stride) const;
  void store(const Image<float>& image, float* plane) const { store(image.row(0), width_, plane); }
  void load(const float* plane, Image<float>& image) const;
  /// Sets the pixels of a rectangle, given by its first and its past-the-end corner.
  void fill(Offset begin, Offset end, float value, float* plane) const;
  void fill(float value, float* plane) const { fill({}, {height_, width_}, value, plane); }

 private:
  int height_ = 0;
  int width_ = 0;
  int reach_ = 0;
  int pitch_ = 0;
  int origin_ = 0;
  int part_size_ = 0;
};

/// Zeroed memory for planes, which only kernels may read if it is a GPU's. As a vector's, it grows by more
/// than is asked, so that a video whose holes keep growing seldom allocates.
class PlaneMemory {
 public:
  /// There is room to read one vector past the end.
  float* zeroed(Device device, std::size_t count);

 private:
  DeviceBuffer<float> memory_;
  std::size_t capacity_ = 0;
};

/// Planes of one grid, side by side.
class Planes {
 public:
  /// Sets every value to zero.
  void reset(const Grid& grid, int count, Device device = Device::cpu) {
    layout_ = {};
    plane_size_ = grid.plane_size();
    first_ = memory_.zeroed(device, plane_size_ * count);
    layout_ = {grid, count, device};
  }
  /// Leaves the values as they are if the planes are those of last time.
  void keep_or_reset(const Grid& grid, int count, Device device) {
    if (layout_ != std::tuple(grid, count, device)) reset(grid, count, device);
  }
  float* operator[](int plane) const { return first_ + plane * plane_size_; }

 private:
  PlaneMemory memory_;
  std::tuple<Grid, int, Device> layout_{};
  float* first_ = nullptr;
  std::ptrdiff_t plane_size_ = 0;
};

}  // namespace mendfield::linear
