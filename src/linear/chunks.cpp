#include "linear/chunks.h"

#include <algorithm>
#include <array>
#include <bit>

#include "compute/parallel.h"

namespace mendfield::linear {
namespace {

constexpr int kChunksPerTask = 128;

/// A bit for each cell. Without `exactly`, it is 1 if any is set.
std::uint16_t occupied_cells(const Grid& grid, const float* masks, int parts, std::int64_t chunk,
                             bool exactly) {
  std::array<std::uint32_t, kChunk> cells{};
  for (int part = 0; part < parts; ++part) {
    const float* values = masks + part * grid.part_size() + chunk * kChunk;
    for (int i = 0; i < kChunk; ++i) cells[i] |= std::bit_cast<std::uint32_t>(values[i]) << 1U;
  }
  std::uint32_t bits = 0;
  if (!exactly) {
    for (const std::uint32_t cell : cells) bits |= cell;
    return bits != 0 ? 1 : 0;
  }
  for (unsigned i = 0; i < kChunk; ++i) bits |= static_cast<unsigned>(cells[i] != 0) << i;
  return static_cast<std::uint16_t>(bits);
}

}  // namespace

void Chunks::select(const Grid& grid, const float* masks, int mask_count, int reach) {
  const int count = static_cast<int>(grid.part_size() / kChunk);
  occupied_.resize(count);
  parallel_ranges(count, 8 * std::int64_t{kChunksPerTask}, [&](std::int64_t chunk, std::int64_t end) {
    for (; chunk < end; ++chunk)
      occupied_[chunk] = occupied_cells(grid, masks, mask_count * kParts, chunk, reach > 0);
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
  dropped_.clear();
  dropped_.reserve(count);
  for (const int cell : first_cells_) {
    if (cell / kChunk < count && selected_[cell / kChunk] == 0) dropped_.push_back(cell);
  }
  first_cells_.resize(count);
  ranks_.resize(count + 1);
  int rank = 0;
  for (int chunk = 0; chunk < count; ++chunk) {
    first_cells_[rank] = chunk * kChunk;
    ranks_[chunk + 1] = rank += selected_[chunk];
  }
  first_cells_.resize(rank);
}

ChunkSpan Chunks::between(std::int64_t begin, std::int64_t end) const {
  const auto rank = [&](std::int64_t cell) {
    return ranks_[std::clamp<std::int64_t>((cell + kChunk - 1) / kChunk, 0, std::ssize(ranks_) - 1)];
  };
  return all().subspan(rank(begin), std::max(rank(end) - rank(begin), 0));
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
