#include "linear/chunks.h"

#include <algorithm>
#include <array>
#include <bit>

#include "compute/parallel.h"

namespace mendfield::linear {
namespace {

constexpr int kChunksPerTask = 128;

std::uint16_t occupied_cells(const Grid& grid, const float* masks, int parts, std::int64_t chunk) {
  std::array<float, kChunk> sums{};
  for (int part = 0; part < parts; ++part) {
    const float* cells = masks + part * grid.part_size() + chunk * kChunk;
    for (int i = 0; i < kChunk; ++i) sums[i] += cells[i];
  }
  unsigned bits = 0;
  for (unsigned i = 0; i < kChunk; ++i) bits |= static_cast<unsigned>(sums[i] != 0) << i;
  return static_cast<std::uint16_t>(bits);
}

}  // namespace

void Chunks::select(const Grid& grid, const float* masks, int mask_count, int reach) {
  const int count = static_cast<int>(grid.part_size() / kChunk);
  occupied_.resize(count);
  parallel_ranges(count, 8 * std::int64_t{kChunksPerTask}, [&](std::int64_t chunk, std::int64_t end) {
    for (; chunk < end; ++chunk) occupied_[chunk] = occupied_cells(grid, masks, mask_count * kParts, chunk);
  });

  const int cells = (reach + 1) / 2;
  selected_.assign(count, 0);
  for (int chunk = 0; chunk < count; ++chunk) {
    if (occupied_[chunk] == 0) continue;
    const int first = chunk * kChunk + std::countr_zero(occupied_[chunk]) - cells;
    const int last = chunk * kChunk + kChunk - 1 - std::countl_zero(occupied_[chunk]) + cells;
    for (int shift = -cells * grid.pitch(); shift <= cells * grid.pitch(); shift += grid.pitch()) {
      for (int near = (first + shift) / kChunk; near <= (last + shift) / kChunk; ++near) selected_[near] = 1;
    }
  }
  first_cells_.clear();
  first_cells_.reserve(count);
  for (int chunk = 0; chunk < count; ++chunk) {
    if (selected_[chunk] != 0) first_cells_.push_back(chunk * kChunk);
  }
}

ChunkSpan Chunks::between(std::int64_t begin, std::int64_t end) const {
  const auto first = std::lower_bound(first_cells_.begin(), first_cells_.end(), begin);
  return {first, std::lower_bound(first, first_cells_.end(), end)};
}

void Chunks::for_each(FunctionRef<void(ChunkSpan)> body) const {
  parallel_ranges(std::ssize(first_cells_), kChunksPerTask,
                  [&](std::int64_t begin, std::int64_t end) { body(all().subspan(begin, end - begin)); });
}

double Chunks::sum(FunctionRef<double(ChunkSpan)> body) const {
  return parallel_sum(std::ssize(first_cells_), kChunksPerTask, [&](std::int64_t begin, std::int64_t end) {
    return body(all().subspan(begin, end - begin));
  });
}

}  // namespace mendfield::linear
