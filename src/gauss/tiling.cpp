#include "gauss/tiling.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/parallel.h"
#include "core/check.h"
#include "core/elements.h"

namespace mendfield::gauss {
namespace {

/// The longest side, at most `most`, that cuts `length` into nearly equal parts.
int even_side(int length, int most) {
  const int parts = (length + most - 1) / most;
  return (length + parts - 1) / parts;
}

const std::byte* element_at(const ImageView& array, int row, int column, int channel) {
  return static_cast<const std::byte*>(array.data) + row * array.row_stride + column * array.pixel_stride +
         channel * array.channel_stride;
}

}  // namespace

Tiling::Tiling(const PointGrid& grid) : grid_(grid) {
  require(grid.slices > 0, "the grid has {} slices, and needs at least one", grid.slices);
  require_size("the grid", std::int64_t{grid.slices} * grid.height, grid.width);
  constexpr int kCubeSide = 16;
  const int slices = even_side(grid.slices, kCubeSide);
  const int area = kMaxTilePoints / slices;
  const int height = even_side(grid.height, std::max(static_cast<int>(std::sqrt(area)), area / grid.width));
  const int width = even_side(grid.width, area / height);
  plane_size_ = round_up_to_lanes(slices * height * width) | kMaxLanes;

  Tile tile;
  for (tile.z = 0; tile.z < grid.slices; tile.z += slices) {
    for (tile.y = 0; tile.y < grid.height; tile.y += height) {
      for (tile.x = 0; tile.x < grid.width; tile.x += width) {
        tile.slices = std::min(slices, grid.slices - tile.z);
        tile.height = std::min(height, grid.height - tile.y);
        tile.width = std::min(width, grid.width - tile.x);
        tile.count = tile.slices * tile.height * tile.width;
        tiles_.push_back(tile);
        ++tile.index;
        tile.offset += tile.padded_count();
      }
    }
  }
}

void Tiling::parallel(FunctionRef<void(const Tile&)> body) const {
  parallel_for(static_cast<int>(tiles_.size()), [&](int tile) { body(tiles_[tile]); });
}

void Tiling::require_array(std::string_view name, const ImageView& array, int channels) const {
  require_image(name, array);
  require_shape(name, array, channels);
}

void Tiling::require_shape(std::string_view name, const ImageView& array, int channels) const {
  require_size(name, array.height, array.width);
  require(array.channels > 0, "{} has no channel", name);
  require(array.height == grid_.rows() && array.width == grid_.width,
          "{} has {} rows of {} points, but the grid has {} rows of {}", name, array.height, array.width,
          grid_.rows(), grid_.width);
  require(channels <= 0 || array.channels == channels, "{} has {} channels, and must have {}", name,
          array.channels, channels);
}

void Tiling::read(const Tile& tile, const ImageView& array, int channel, float* out) const {
  for_each_row(tile, [&](int row, int at) {
    read_elements(element_at(array, row, tile.x, channel), array.type, array.pixel_stride, tile.width,
                  out + at);
  });
  std::fill(out + tile.count, out + tile.padded_count(), 0.0F);
}

void Tiling::read_rows(const Tile& tile, const ImageView& array, std::size_t stride, float* rows) const {
  if (std::abs(array.channel_stride) < std::abs(array.pixel_stride) && array.channels >= kMaxLanes / 2) {
    return for_each_row(tile, [&](int row, int at) {
      for (int x = 0; x < tile.width; ++x) {
        read_elements(element_at(array, row, tile.x + x, 0), array.type, array.channel_stride, array.channels,
                      rows + (at + x) * stride);
      }
    });
  }
  std::array<float, kMaxTilePoints> plane;  // NOLINT(*-member-init): `read` fills it
  for (int channel = 0; channel < array.channels; ++channel) {
    read(tile, array, channel, plane.data());
    for (int i = 0; i < tile.count; ++i) rows[i * stride + channel] = plane[i];
  }
}

void Tiling::write_rows(const Tile& tile, const float* rows, std::size_t stride, int channels,
                        float* array) const {
  const std::size_t size = channels;
  for_each_row(tile, [&](int row, int at) {
    float* out = array + first_point(tile, row) * size;
    if (stride == size) {
      std::copy_n(rows + at * size, tile.width * size, out);
    } else {
      for (int x = 0; x < tile.width; ++x) std::copy_n(rows + (at + x) * stride, size, out + x * size);
    }
  });
}

std::string Tiling::describe(const Tile& tile, int point) const {
  const int x = tile.x + point % tile.width;
  const int y = tile.y + point / tile.width % tile.height;
  const int z = tile.z + point / tile.width / tile.height;
  return describe((z * grid_.height + y) * grid_.width + x);
}

std::string Tiling::describe(int point) const {
  const int x = point % grid_.width;
  const int y = point / grid_.width % grid_.height;
  const int z = point / grid_.width / grid_.height;
  if (grid_.slices > 1) return fmt::format("slice {}, row {}, column {}", z, y, x);
  return grid_.height > 1 ? fmt::format("row {}, column {}", y, x) : fmt::format("point {}", x);
}

}  // namespace mendfield::gauss
