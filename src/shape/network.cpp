#include "shape/network.h"

#include <array>
#include <utility>

#include "compute/parallel.h"
#include "shape/network_pass.h"

namespace mendfield::shape {
namespace {

/// Of each channel of the side x side cells that start at (first, first), from the cell (0, 0).
std::vector<int> window_offsets(const ActivationShape& shape, int first, int side) {
  std::vector<int> offsets;
  for (int y = first; y < first + side; ++y) {
    for (int i = 0; i < side * shape.channels; ++i) {
      offsets.push_back(y * shape.row_step() + first * shape.channels + i);
    }
  }
  return offsets;
}

}  // namespace

Network::Network(int classes) : class_count(classes) {
  using enum Layer::Kind;
  const int logits = round_up_to_lanes(kPixelsPerCell * classes);
  layers = {{block, 16},                                   //
            {down, 32},  {block, 32, 2},                   //
            {down, 64},  {block, 64, 4},                   //
            {down, 64},  {block, 64, 6},  {block, 64, 7},  //
            {up, 64, 5}, {block, 64, 9},                   //
            {up, 32, 3}, {block, 32, 11},                  //
            {up, 16, 1}, {point, logits}};
  ActivationShape shape{kCropSide / 2, kPixelsPerCell * (classes + 1)};
  std::size_t weight_count = 0;
  for (Layer& layer : layers) {
    const int side = layer.kind == down ? shape.side / 2 : shape.side * (layer.kind == up ? 2 : 1);
    layer.output = {side, layer.channels};
    layer.input = std::exchange(shape, layer.output);
    layer.input_offsets = layer.kind == block ? window_offsets(layer.input, -1, 3)
                                              : window_offsets(layer.input, 0, layer.kind == down ? 2 : 1);
    layer.output_offsets = window_offsets(layer.output, 0, layer.kind == up ? 2 : 1);
    const int inputs = static_cast<int>(layer.input_offsets.size());
    const int outputs = static_cast<int>(layer.output_offsets.size());
    layer.weights = nn::MatrixLayout::packed(inputs, outputs);
    layer.transposed_weights = nn::MatrixLayout::packed(outputs, inputs);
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
    NetworkPass pass(*this, 1);
    for (; shift < end; ++shift) {
      const Crop crop{&hole.canvas(),
                      {box.top - (kCropSide - box.height) / 2 + kShifts[shift].y,
                       box.left - (kCropSide - box.width) / 2 + kShifts[shift].x},
                      hole.pixels()};
      pass.forward({&crop, 1});
      for (int i = 0; i < count; ++i) pass.predict(0, hole.pixels()[i], votes[shift].row(i));
    }
  });
  Beliefs mean(count, class_count);
  for (const Beliefs& vote : votes) {
    for (std::size_t i = 0; i < mean.elements().size(); ++i) {
      mean.elements()[i] += vote.elements()[i] / kShifts.size();
    }
  }
  return mean;
}

void transpose_weights(const Network& network, std::span<float> transposed) {
  parallel_for(static_cast<int>(network.layers.size()), [&](int k) {
    const Layer& layer = network.layers[k];
    const std::size_t inputs = layer.input_offsets.size();
    const std::size_t outputs = layer.output_offsets.size();
    const float* from = &network.weights[layer.first_weight];
    float* to = &transposed[layer.first_weight];
    for (std::size_t first = 0; first < inputs; first += kMaxLanes) {
      for (std::size_t out = 0; out < outputs; ++out) {
        for (std::size_t in = first; in < std::min(first + kMaxLanes, inputs); ++in) {
          to[out * inputs + in] = from[in * outputs + out];
        }
      }
    }
  });
}

}  // namespace mendfield::shape
