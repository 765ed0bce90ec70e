#include "gated/gate.h"

#include <algorithm>

#include "compute/parallel.h"

namespace mendfield::gated {
namespace {

using linear::kChunk;

using BlockFeatures = std::array<float, std::size_t{GateBlock::kChunks} * kFloatsPerChunk>;
using BlockValues = std::array<float, std::size_t{GateBlock::kPixels} * kWidth>;
using Square = std::array<float, std::size_t{kWidth} * kWidth>;

constexpr GateBlock::Offsets kInOrder = [] {
  GateBlock::Offsets offsets{};
  for (int n = 0; n < GateBlock::kPixels; ++n) offsets[n] = n * kWidth;
  return offsets;
}();

/// An input of kWidth values for each of the block's own pixels.
std::array<LayerInput, 1> own(const float* values) { return {{{values, kInOrder.data()}}}; }

/// Mix's inputs. Arrays on the stack are left uninitialised here and below: each is written before it is
/// read.
class MixInputs {
 public:
  MixInputs(const GatePass& pass, const GateBlock& block) : count_(pass.earlier_state != nullptr ? 2 : 1) {
    compute_features(pass.source, block.part, block.chunks, features_.data());
    inputs_[0] = {features_.data(), block.features.data(), kFeatureCount, true};
    if (count_ == 2) inputs_[1] = own(pass.earlier_state + block.first_value)[0];
  }
  [[nodiscard]] std::span<const LayerInput> all() const { return {inputs_.data(), count_}; }

 private:
  alignas(64) BlockFeatures features_;
  std::array<LayerInput, 2> inputs_;
  std::size_t count_;
};

/// Spread's inputs: the pixel itself, then `arm` turned by each quarter. The opposite arm mirrors the taps.
class TapInputs {
 public:
  TapInputs(const GatePixels& pixels, const GateBlock& block, linear::Offset arm, const float* values) {
    inputs_[0] = own(values + block.first_value)[0];
    for (int tap = 1; tap < kTaps; ++tap, arm = {arm.x, -arm.y}) {
      pixels.find_neighbours(block, arm, offsets_[tap - 1]);
      inputs_[tap] = {values, offsets_[tap - 1].data()};
    }
  }
  [[nodiscard]] std::span<const LayerInput> all() const { return inputs_; }

 private:
  std::array<GateBlock::Offsets, kTaps - 1> offsets_;
  std::array<LayerInput, kTaps> inputs_;
};

void for_blocks(const GatePixels& pixels, FunctionRef<void(const GateBlock&)> body) {
  constexpr int kBlocksPerTask = 4 * linear::kParts;
  parallel_ranges(pixels.block_count(), kBlocksPerTask, [&](std::int64_t index, std::int64_t end) {
    for (; index < end; ++index) body(pixels.block(static_cast<int>(index)));
  });
}

Square transposed(const float* rows) {
  Square result;
  for (int i = 0; i < kWidth * kWidth; ++i) result[i % kWidth * kWidth + i / kWidth] = rows[i];
  return result;
}

std::ptrdiff_t first_pixel(const GatePass& pass, const GateBlock& block) {
  return block.part * pass.source.scene.grid.part_size();
}

/// Leaves the gradient of Spread's sums in `sums`.
void read_backward(const GatePass& pass, const GateGradients& gradients, float* sums) {
  const Square read = transposed(pass.parameters + kRead.first);
  for (int index = 0; index < pass.pixels.block_count(); ++index) {
    const GateBlock block = pass.pixels.block(index);
    alignas(64) BlockValues outputs{};
    for (int k = 0; k < pass.output_count; ++k) {
      const float* plane = gradients.outputs[k] + first_pixel(pass, block);
      for (int n = 0; n < block.count; ++n) outputs[n * kWidth + k] = plane[block.cells[n]];
    }
    const float* state = pass.state + block.first_value;
    add_layer_gradient(own(state), outputs.data(), block.padded_count, gradients.parameters + kRead.first,
                       gradients.parameters + kRead.bias());
    apply_layer({.inputs = own(outputs.data()),
                 .weights = read.data(),
                 .addend = gradients.state + block.first_value,
                 .slope_at = state},
                block.padded_count, sums + block.first_value);
    add_layer_gradient(TapInputs(pass.pixels, block, pass.arm, pass.hidden).all(), sums + block.first_value,
                       block.padded_count, gradients.parameters + kSpread.first,
                       gradients.parameters + kSpread.bias());
  }
}

void features_backward(const GatePass& pass, const GateBlock& block, std::span<const Square> mix,
                       const float* sums, float* estimate_gradient) {
  alignas(64) BlockFeatures gradient;
  for (std::size_t chunk = 0; chunk < block.chunks.size(); ++chunk) {
    std::fill_n(&gradient[chunk * kFloatsPerChunk], kMovingFeatures * kChunk, 0.0F);
  }
  for (int first = 0; first < kMovingFeatures; first += kWidth) {
    alignas(64) BlockValues values;
    apply_layer({own(sums), mix[first / kWidth].data()}, block.padded_count, values.data());
    for (int n = 0; n < block.count; ++n) {
      for (int f = first; f < std::min(first + kWidth, kMovingFeatures); ++f) {
        gradient[block.features[n] + f * kChunk] = values[n * kWidth + f - first];
      }
    }
  }
  add_features_gradient(pass.source, block.part, block.chunks, gradient.data(), estimate_gradient);
}

}  // namespace

void run_gate(const GatePass& pass, const linear::Planes& outputs) {
  const float* parameters = pass.parameters;
  for_blocks(pass.pixels, [&](const GateBlock& block) {
    apply_layer({.inputs = MixInputs(pass, block).all(),
                 .weights = parameters + kMix.first,
                 .bias = parameters + kMix.bias(),
                 .activate = true},
                block.padded_count, pass.hidden + block.first_value);
  });
  for_blocks(pass.pixels, [&](const GateBlock& block) {
    float* state = pass.state + block.first_value;
    apply_layer({.inputs = TapInputs(pass.pixels, block, pass.arm, pass.hidden).all(),
                 .weights = parameters + kSpread.first,
                 .bias = parameters + kSpread.bias(),
                 .addend = pass.earlier_state != nullptr ? pass.earlier_state + block.first_value : nullptr,
                 .activate = true},
                block.padded_count, state);
    alignas(64) BlockValues values;
    apply_layer({own(state), parameters + kRead.first, parameters + kRead.bias()}, block.padded_count,
                values.data());
    for (int k = 0; k < pass.output_count; ++k) {
      float* plane = outputs[k] + first_pixel(pass, block);
      for (int n = 0; n < block.count; ++n) plane[block.cells[n]] = values[n * kWidth + k];
    }
  });
}

void run_gate_backward(const GatePass& pass, const GateGradients& gradients, float* scratch) {
  read_backward(pass, gradients, scratch);

  std::array<Square, kTaps> spread;
  for (int tap = 0; tap < kTaps; ++tap) spread[tap] = transposed(pass.parameters + kSpread.row(tap * kWidth));
  std::array<Square, kMix.inputs / kWidth> mix;
  for (int i = 0; i < std::ssize(mix); ++i) mix[i] = transposed(pass.parameters + kMix.row(i * kWidth));

  for (int index = 0; index < pass.pixels.block_count(); ++index) {
    const GateBlock block = pass.pixels.block(index);
    alignas(64) BlockValues sums;
    apply_layer({.inputs = TapInputs(pass.pixels, block, -pass.arm, scratch).all(),
                 .weights = reinterpret_cast<const float*>(spread.data()),
                 .slope_at = pass.hidden + block.first_value},
                block.padded_count, sums.data());
    add_layer_gradient(MixInputs(pass, block).all(), sums.data(), block.padded_count,
                       gradients.parameters + kMix.first, gradients.parameters + kMix.bias());
    apply_layer(
        {.inputs = own(sums.data()), .weights = mix.back().data(), .addend = scratch + block.first_value},
        block.padded_count, gradients.state + block.first_value);
    if (gradients.estimate != nullptr) features_backward(pass, block, mix, sums.data(), gradients.estimate);
  }
}

}  // namespace mendfield::gated
