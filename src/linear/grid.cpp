#include "linear/grid.h"

#include <algorithm>

#include "compute/aligned.h"
#include "compute/parallel.h"
#include "core/check.h"

namespace mendfield::linear {

Grid::Grid(int height, int width, int reach) : height_(height), width_(width), reach_(reach) {
  // One row's right margin is the next row's left one.
  const int margin = (reach + 1) / 2;
  pitch_ = round_up_to_lanes(cell_columns() + margin);
  // Chunks may cover the margin, and work on them looks as far again.
  origin_ = round_up_to_lanes(2 * margin * (pitch_ + 1) + kChunk);
  const std::int64_t cells = 2 * std::int64_t{origin_} + std::int64_t{cell_rows()} * pitch_;
  require(cells < (1 << 28), "an image of {}x{} pixels is too long and thin", width, height);
  // An odd number of cache lines keeps the parts from competing for the same cache sets.
  part_size_ = round_up_to_lanes(static_cast<int>(cells)) | kMaxLanes;
}

float* PlaneMemory::zeroed(Device device, std::size_t count) {
  count += kMaxLanes;
  if (count > capacity_) capacity_ = std::max(count, capacity_ + capacity_ / 2);
  memory_.uninitialised(device, capacity_);
  return static_cast<float*>(memory_.zeroed(device, count).opaque());
}

void Grid::store_row(const float* pixels, int y, float* plane) const {
  float* __restrict even = plane + index(y, 0);
  float* __restrict odd = plane + index(y, 1);
  for (std::ptrdiff_t i = 0; i < width_ / 2; ++i) {
    even[i] = pixels[2 * i];
    odd[i] = pixels[2 * i + 1];
  }
  if (width_ % 2 != 0) even[width_ / 2] = pixels[width_ - 1];
}

void Grid::load_row(const float* plane, int y, float* pixels) const {
  const float* __restrict even = plane + index(y, 0);
  const float* __restrict odd = plane + index(y, 1);
  for (std::ptrdiff_t i = 0; i < width_ / 2; ++i) {
    pixels[2 * i] = even[i];
    pixels[2 * i + 1] = odd[i];
  }
  if (width_ % 2 != 0) pixels[width_ - 1] = even[width_ / 2];
}

void Grid::store(const float* pixels, std::ptrdiff_t stride, float* plane) const {
  parallel_rows(height_, width_ / 4, [&](int y) { store_row(pixels + y * stride, y, plane); });
}

void Grid::load(const float* plane, float* pixels, std::ptrdiff_t stride) const {
  parallel_rows(height_, width_ / 4, [&](int y) { load_row(plane, y, pixels + y * stride); });
}

void Grid::load(const float* plane, Image<float>& image) const {
  if (image.height() != height_ || image.width() != width_) image.assign(height_, width_);
  load(plane, image.row(0), width_);
}

void Grid::fill(Offset begin, Offset end, float value, float* plane) const {
  for (int y = begin.y; y < end.y; ++y) {
    for (int x = begin.x; x < std::min(begin.x + 2, end.x); ++x) {
      std::fill_n(plane + index(y, x), (end.x - x + 1) / 2, value);
    }
  }
}

}  // namespace mendfield::linear
