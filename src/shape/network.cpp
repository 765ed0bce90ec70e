#include "shape/network.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/parallel.h"
#include "crf/softmax.h"
#include "shape/multiply.h"

namespace mendfield::shape {
namespace {

using enum Layer::Kind;

constexpr std::size_t kCellsPerSide = kCropSide / 2;
constexpr std::size_t kPixelsPerCell = 4;
/// The rectifier's slope below 0.
constexpr float kLeak = 0.15F;

/// Calls `run(place in the activation, place in the patches, floats)` for each run that the two share. The
/// activation is the layer's input, or its output if the layer goes up.
template <class Run>
void for_each_shared_run(const Layer& layer, const Run& run) {
  const std::size_t channels = layer.kind == up ? layer.channels : layer.input_channels;
  const std::size_t side = layer.kind == up ? layer.side : layer.input_side;
  if (layer.kind == point) return run(0, 0, side * side * channels);
  std::size_t patch = 0;
  if (layer.kind != block) {
    for (std::size_t y = 0; y < side; y += 2) {
      for (std::size_t x = 0; x < side; x += 2, patch += 4 * channels) {
        run((y * side + x) * channels, patch, 2 * channels);
        run(((y + 1) * side + x) * channels, patch + 2 * channels, 2 * channels);
      }
    }
    return;
  }
  for (std::size_t y = 0; y < side; ++y) {
    for (std::size_t x = 0; x < side; ++x, patch += 9 * channels) {
      const std::size_t left = x == 0 ? 0 : x - 1;
      const std::size_t width = std::min(x + 2, side) - left;
      for (std::size_t row = y == 0 ? 0 : y - 1; row < std::min(y + 2, side); ++row) {
        run((row * side + left) * channels, patch + ((row + 1 - y) * 3 + left + 1 - x) * channels,
            width * channels);
      }
    }
  }
}

void add_to(float* sums, const float* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sums[i] += values[i];
}

/// It leaves alone the parts of patches that lie outside the activation.
void gather(const Layer& layer, const float* activation, float* patches) {
  for_each_shared_run(layer, [=](std::size_t cell, std::size_t patch, std::size_t count) {
    std::copy_n(activation + cell, count, patches + patch);
  });
}

void scatter(const Layer& layer, const float* patches, float* activation) {
  for_each_shared_run(layer, [=](std::size_t cell, std::size_t patch, std::size_t count) {
    add_to(activation + cell, patches + patch, count);
  });
}

}  // namespace

Network::Network(int classes)
    : class_count(classes), layers{{block, 16},                     //
                                   {down, 32},     {block, 32, 2},  //
                                   {down, 64},     {block, 64, 4},  //
                                   {down, 64},     {block, 64, 6},
                                   {block, 64, 7},                   //
                                   {up, 64, 5},    {block, 64, 9},   //
                                   {up, 32, 3},    {block, 32, 11},  //
                                   {up, 16, 1},    {point, round_up_to_lanes(kPixelsPerCell * classes)}} {
  std::size_t side = kCellsPerSide;
  std::size_t channels = kPixelsPerCell * (classes + 1);
  std::size_t weight_count = 0;
  for (Layer& layer : layers) {
    layer.input_side = side;
    layer.input_channels = std::exchange(channels, layer.channels);
    if (layer.kind == down) side /= 2;
    layer.cells = side * side;
    if (layer.kind == up) side *= 2;
    layer.side = side;
    layer.inputs = layer.input_channels * (layer.kind == block ? 9 : 1) * (layer.kind == down ? 4 : 1);
    layer.outputs = layer.channels * (layer.kind == up ? 4 : 1);
    layer.first_weight = std::exchange(weight_count, weight_count + layer.weight_count());
  }
  weights.resize(weight_count);
}

Beliefs Network::vote(const Hole& hole) const {
  // Shifts put the hole at other phases of the coarse layers, whose errors then partly cancel.
  constexpr std::array<Pixel, 8> kShifts = {
      {{0, 0}, {1, 5}, {-5, 2}, {4, -3}, {-2, -5}, {5, 3}, {-3, 6}, {-6, -2}}};
  constexpr std::size_t kShiftsPerTask = 4;
  const Box& box = hole.box();
  const int count = static_cast<int>(hole.pixels().size());
  std::vector<Beliefs> votes(kShifts.size(), Beliefs(count, class_count));
  parallel_ranges(kShifts.size(), kShiftsPerTask, [&](std::size_t shift, std::size_t end) {
    NetworkPass pass(*this);
    for (; shift < end; ++shift) {
      const Pixel corner{box.top - (kCropSide - box.height) / 2 + kShifts[shift].y,
                         box.left - (kCropSide - box.width) / 2 + kShifts[shift].x};
      pass.forward(hole.canvas(), corner);
      for (int i = 0; i < count; ++i) {
        pass.predict({hole.pixels()[i].y - corner.y, hole.pixels()[i].x - corner.x}, votes[shift].row(i));
      }
    }
  });
  Beliefs mean(count, class_count);
  for (const Beliefs& vote : votes) add_to(mean.row(0), vote.row(0), mean.elements().size());
  for (float& probability : mean.elements()) probability /= kShifts.size();
  return mean;
}

NetworkPass::NetworkPass(const Network& network) : network_(network) {
  activations_.emplace_back(kCellsPerSide * kCellsPerSide * network.layers[0].input_channels);
  for (const Layer& layer : network.layers) {
    activations_.emplace_back(layer.side * layer.side * layer.channels);
    patches_.emplace_back(layer.cells * (layer.kind == up ? layer.outputs : layer.inputs));
  }
}

void NetworkPass::forward(const Canvas& canvas, Pixel corner) {
  // A pixel has a channel per class and one for "unknown". Outside the canvas all are 0.
  const std::size_t channels = network_.class_count + 1;
  std::ranges::fill(activations_[0], 0.0F);
  for (int y = 0; y < kCropSide; ++y) {
    for (int x = 0; x < kCropSide; ++x) {
      const std::size_t label = class_at(canvas, corner.y + y, corner.x + x);
      if (label == kOutside) continue;
      const std::size_t pixel = (y / 2 * kCellsPerSide + x / 2) * kPixelsPerCell + (y % 2 * 2 + x % 2);
      activations_[0][pixel * channels + std::min(label, channels - 1)] = 1;
    }
  }
  for (std::size_t k = 0; k < network_.layers.size(); ++k) run_layer(k);
}

void NetworkPass::run_layer(std::size_t k) {
  const Layer& layer = network_.layers[k];
  const float* weights = &network_.weights[layer.first_weight];
  const float* input = activations_[k].data();
  auto& output = activations_[k + 1];
  float* patches = patches_[k].data();

  if (layer.kind != up) gather(layer, input, patches);
  float* products = layer.kind == up ? patches : output.data();
  for (std::size_t cell = 0; cell < layer.cells; ++cell) {
    std::copy_n(weights + layer.inputs * layer.outputs, layer.outputs, products + cell * layer.outputs);
  }
  add_product({layer.kind == up ? input : patches, layer.cells, layer.inputs}, weights, layer.outputs,
              products);
  if (layer.kind == up) {
    std::ranges::fill(output, 0.0F);
    scatter(layer, patches, output.data());
  }
  if (layer.skip >= 0) add_to(output.data(), activations_[layer.skip].data(), output.size());
  if (k + 1 == network_.layers.size()) return;
  for (float& value : output) value = std::max(value, kLeak * value);
}

std::size_t NetworkPass::first_logit(Pixel pixel) const {
  const std::size_t cell = pixel.y / 2 * kCellsPerSide + pixel.x / 2;
  const std::size_t place = pixel.y % 2 * 2 + pixel.x % 2;
  return cell * network_.layers.back().channels + place * network_.class_count;
}

void NetworkPass::predict(Pixel pixel, float* probabilities) const {
  const std::span logits(&activations_.back()[first_logit(pixel)], network_.class_count);
  std::ranges::copy(logits, probabilities);
  softmax_in_place({probabilities, logits.size()});
}

double NetworkPass::backward(const Canvas& crop, const Canvas& truth, float weight,
                             std::span<const float> transposed, std::span<float> gradient) {
  slopes_.resize(activations_.size());
  for (std::size_t k = 1; k < slopes_.size(); ++k) slopes_[k].assign(activations_[k].size(), 0);
  double loss = 0;
  for (const Pixel pixel : unknown_pixels(crop)) {
    const std::span slope(&slopes_.back()[first_logit(pixel)], network_.class_count);
    predict(pixel, slope.data());
    float& right = slope[truth(pixel.y, pixel.x)];
    loss -= std::log(std::max(right, 1e-30F));
    right -= 1;
    for (float& value : slope) value *= weight;
  }
  for (std::size_t k = network_.layers.size(); k-- > 0;) run_layer_backwards(k, transposed, gradient);
  return weight * loss;
}

void NetworkPass::run_layer_backwards(std::size_t k, std::span<const float> transposed,
                                      std::span<float> gradient) {
  const Layer& layer = network_.layers[k];
  auto& slope = slopes_[k + 1];
  if (k + 1 < network_.layers.size()) {
    const float* output = activations_[k + 1].data();
    for (std::size_t i = 0; i < slope.size(); ++i) slope[i] *= output[i] > 0 ? 1 : kLeak;
  }
  if (layer.skip >= 0) add_to(slopes_[layer.skip].data(), slope.data(), slope.size());
  if (layer.kind == up) gather(layer, slope.data(), patches_[k].data());
  const MatrixRef inputs{layer.kind == up ? activations_[k].data() : patches_[k].data(), layer.cells,
                         layer.inputs};
  const MatrixRef products{layer.kind == up ? patches_[k].data() : slope.data(), layer.cells, layer.outputs};

  float* by_weight = &gradient[layer.first_weight];
  add_product(inputs.transposed(), products.data, layer.outputs, by_weight);
  for (std::size_t cell = 0; cell < layer.cells; ++cell) {
    add_to(by_weight + layer.inputs * layer.outputs, products.data + cell * layer.outputs, layer.outputs);
  }
  if (k == 0) return;
  const float* weights = &transposed[layer.first_weight];
  if (layer.kind == up) return add_product(products, weights, layer.inputs, slopes_[k].data());
  // The first activation's slope is never needed, so its memory serves for the patches' slopes.
  slopes_[0].assign(patches_[k].size(), 0);
  add_product(products, weights, layer.inputs, slopes_[0].data());
  scatter(layer, slopes_[0].data(), slopes_[k].data());
}

void transpose_weights(const Network& network, std::span<float> transposed) {
  parallel_for(static_cast<int>(network.layers.size()), [&](int k) {
    const Layer& layer = network.layers[k];
    for (std::size_t out = 0; out < layer.outputs; ++out) {
      for (std::size_t in = 0; in < layer.inputs; ++in) {
        transposed[layer.first_weight + out * layer.inputs + in] =
            network.weights[layer.first_weight + in * layer.outputs + out];
      }
    }
  });
}

}  // namespace mendfield::shape
