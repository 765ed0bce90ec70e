// The cells of a grid that have work to do.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/function_ref.h"
#include "linear/grid.h"

namespace mendfield::linear {

/// First cells of chunks, in rising order.
using ChunkSpan = std::span<const int>;

class Chunks {
 public:
  /// The chunks within `reach` pixels of a pixel that is not zero in one of `mask_count` consecutive planes.
  void select(const Grid& grid, const float* masks, int mask_count, int reach = 0);

  [[nodiscard]] ChunkSpan all() const { return first_cells_; }
  /// Those of the selection before that are not in this one. It must have had the same grid.
  [[nodiscard]] ChunkSpan dropped() const { return dropped_; }
  /// The chunks that start in [begin, end).
  [[nodiscard]] ChunkSpan between(std::int64_t begin, std::int64_t end) const;
  [[nodiscard]] ChunkSpan in_row(const Grid& grid, int row) const {
    return between(grid.cell(row, 0), grid.cell(row + 1, 0));
  }

  /// Calls `body` for pieces of the list, in parallel.
  void for_each(FunctionRef<void(ChunkSpan)> body) const;
  double sum(FunctionRef<double(ChunkSpan)> body) const;

 private:
  std::vector<int> first_cells_;
  std::vector<int> dropped_;
  std::vector<int> ranks_;               // Per chunk, how many before it are selected.
  std::vector<std::uint16_t> occupied_;  // Per chunk, a bit for each cell.
  std::vector<std::uint8_t> selected_;
};

}  // namespace mendfield::linear
