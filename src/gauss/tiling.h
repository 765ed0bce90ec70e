// Cuts a grid into compact tiles, the unit of work of every filter. A tile's data fits in a core's cache.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "compute/aligned.h"
#include "core/function_ref.h"
#include "mendfield/filter.h"

namespace mendfield::gauss {

inline constexpr int kMaxTilePoints = 8192;

struct Tile {
  int index = 0;
  int z = 0, y = 0, x = 0;
  int slices = 0, height = 0, width = 0;
  int count = 0;
  /// Where the tile starts in an array in tile order, in which each tile is padded to whole vectors.
  std::size_t offset = 0;

  [[nodiscard]] int padded_count() const { return round_up_to_lanes(count); }
};

class Tiling {
 public:
  /// Throws InvalidInput if the grid is empty or too large.
  explicit Tiling(const PointGrid& grid);

  [[nodiscard]] const PointGrid& grid() const { return grid_; }
  [[nodiscard]] const std::vector<Tile>& tiles() const { return tiles_; }
  /// The length of an array in tile order.
  [[nodiscard]] std::size_t padded_count() const {
    return tiles_.back().offset + tiles_.back().padded_count();
  }
  /// Room for any one tile. It is no multiple of 1024, so that planes do not share cache sets.
  [[nodiscard]] std::size_t plane_size() const { return plane_size_; }

  void parallel(FunctionRef<void(const Tile&)> body) const;

  /// Calls `run(row, at)` for each row of the tile: its row in the grid, and its first point in the tile.
  template <class Run>
  void for_each_row(const Tile& tile, const Run& run) const {
    for (int z = 0; z < tile.slices; ++z) {
      for (int y = 0; y < tile.height; ++y) {
        run((tile.z + z) * grid_.height + tile.y + y, (z * tile.height + y) * tile.width);
      }
    }
  }

  /// The index in the grid of the tile's first point in that row.
  [[nodiscard]] std::size_t first_point(const Tile& tile, int row) const {
    return static_cast<std::size_t>(row) * grid_.width + tile.x;
  }

  /// Throws InvalidInput unless `array` is an array over the grid, with `channels` channels if positive.
  void require_array(std::string_view name, const ImageView& array, int channels = 0) const;
  /// The same, for an array in any memory.
  void require_shape(std::string_view name, const ImageView& array, int channels = 0) const;

  /// One channel of an array over the grid. The padding becomes 0.
  void read(const Tile& tile, const ImageView& array, int channel, float* out) const;
  /// All channels, each point's side by side and `stride` apart.
  void read_rows(const Tile& tile, const ImageView& array, std::size_t stride, float* rows) const;
  /// The reverse, into a packed array over the grid.
  void write_rows(const Tile& tile, const float* rows, std::size_t stride, int channels, float* array) const;

  /// A point of a tile, for messages: "row 3, column 5".
  [[nodiscard]] std::string describe(const Tile& tile, int point) const;
  /// The same for a point of the grid.
  [[nodiscard]] std::string describe(int point) const;

 private:
  PointGrid grid_;
  std::vector<Tile> tiles_;
  std::size_t plane_size_ = 0;
};

}  // namespace mendfield::gauss
