// The pixels at which the gate runs: the unknown ones and their neighbours. Each has a slot, its row in the
// gate's activations.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gated/gate_features.h"
#include "linear/program.h"

namespace mendfield::gated {

/// The pixels of one part of a few chunks. Their features fit the first-level cache.
struct GateBlock {
  static constexpr int kChunks = 6;
  static constexpr int kPixels = kChunks * linear::kChunk;
  using Offsets = std::array<int, kPixels>;

  int part = 0;
  linear::ChunkSpan chunks;
  std::ptrdiff_t first_value = 0;  ///< Of the first slot, in an array of kWidth floats per slot.
  int count = 0;
  int padded_count = 0;  ///< A multiple of kBatch. The padding has slots that nothing reads.
  Offsets cells{};
  Offsets features{};  ///< Where each pixel's first feature is.
};

class GatePixels {
 public:
  /// `scratch` is a plane of zeros, and is overwritten.
  void select(const ScenePlanes& scene, float* scratch);

  [[nodiscard]] const linear::Chunks& chunks() const { return chunks_; }
  /// Floats in an array of activations. Its first kBatch slots stay zero, and stand for all other pixels.
  [[nodiscard]] std::size_t value_count() const;

  [[nodiscard]] int block_count() const { return static_cast<int>(blocks_.size()); }
  [[nodiscard]] GateBlock block(int index) const;

  /// The first activation of the pixel at `step` from each of the block's.
  void find_neighbours(const GateBlock& block, linear::Offset step, GateBlock::Offsets& offsets) const;

 private:
  struct Extent {
    int first_slot = 0;
    int count = 0;
    std::array<std::uint8_t, GateBlock::kPixels> positions{};
  };

  [[nodiscard]] linear::ChunkSpan chunks_of(int index) const;

  linear::Grid grid_;
  linear::Chunks chunks_;
  linear::Program dilate_;
  std::vector<Extent> blocks_;
  int slot_count_ = 0;
  Buffer<int> first_values_;  // A plane.
};

}  // namespace mendfield::gated
