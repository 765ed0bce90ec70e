#include "gated/gate_pixels.h"

#include <algorithm>
#include <utility>

#include "compute/parallel.h"
#include "gated/dense_layer.h"

namespace mendfield::gated {
namespace {

using linear::kChunk;
using linear::kParts;

int padded(int count) { return (count + kBatch - 1) / kBatch * kBatch; }

}  // namespace

void GatePixels::select(const ScenePlanes& scene, float* scratch) {
  grid_ = scene.grid;
  dilate_.reset(grid_);
  for (int part = 0; part < kParts; ++part) {
    const linear::Offset corner = linear::corner_of(part);
    dilate_.add_step(
        {linear::Form::scaled, scratch + grid_.at(corner), nullptr, scene.inside + grid_.at(corner)});
    linear::for_offsets(
        -1, 1, [&](linear::Offset step) { dilate_.add_term({scene.free + grid_.at(corner + step)}); });
  }
  chunks_.select(grid_, scene.free, 1, 1);
  dilate_.run(chunks_);
  chunks_.select(grid_, scratch, 1);

  blocks_.resize((chunks_.all().size() + GateBlock::kChunks - 1) / GateBlock::kChunks * kParts);
  parallel_rows(block_count(), GateBlock::kPixels, [&](int index) {
    const float* wanted = scratch + index % kParts * grid_.part_size();
    Extent& extent = blocks_[index];
    int count = 0;
    std::uint8_t position = 0;
    for (const int chunk : chunks_of(index)) {
      for (int cell = chunk; cell < chunk + kChunk; ++cell) {
        extent.positions[count] = position++;
        count += wanted[cell] != 0 ? 1 : 0;
      }
    }
    extent.count = count;
  });
  slot_count_ = kBatch;
  for (Extent& extent : blocks_)
    extent.first_slot = std::exchange(slot_count_, slot_count_ + padded(extent.count));

  int* first_values = first_values_.zeroed(grid_.plane_size());
  parallel_rows(block_count(), GateBlock::kPixels, [&](int index) {
    const GateBlock pixels = block(index);
    for (int n = 0; n < pixels.count; ++n) {
      first_values[pixels.part * grid_.part_size() + pixels.cells[n]] =
          static_cast<int>(pixels.first_value) + n * kWidth;
    }
  });
}

std::size_t GatePixels::value_count() const { return static_cast<std::size_t>(slot_count_) * kWidth; }

linear::ChunkSpan GatePixels::chunks_of(int index) const {
  const linear::ChunkSpan rest =
      chunks_.all().subspan(static_cast<std::size_t>(index / kParts) * GateBlock::kChunks);
  return rest.first(std::min<std::size_t>(rest.size(), GateBlock::kChunks));
}

GateBlock GatePixels::block(int index) const {
  const Extent& extent = blocks_[index];
  GateBlock block{index % kParts, chunks_of(index), std::ptrdiff_t{extent.first_slot} * kWidth, extent.count,
                  padded(extent.count)};
  for (int n = 0; n < block.count; ++n) {
    const unsigned chunk = extent.positions[n] / unsigned{kChunk};
    const unsigned lane = extent.positions[n] % unsigned{kChunk};
    block.cells[n] = block.chunks[chunk] + static_cast<int>(lane);
    block.features[n] = static_cast<int>(chunk * kFloatsPerChunk + lane);
  }
  return block;
}

void GatePixels::find_neighbours(const GateBlock& block, linear::Offset step,
                                 GateBlock::Offsets& offsets) const {
  const int* first_values = first_values_.data() + grid_.at(linear::corner_of(block.part) + step);
  const int count = block.count;
  for (int n = 0; n < count; ++n) offsets[n] = first_values[block.cells[n]];
  std::fill(offsets.begin() + count, offsets.begin() + block.padded_count, 0);
}

}  // namespace mendfield::gated
