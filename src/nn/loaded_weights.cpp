#include "nn/loaded_weights.h"

#include <algorithm>

#include "core/check.h"

namespace mendfield::nn {

std::size_t LoadedWeights::Panels::place(std::size_t start, int count, int rows, int columns) {
  first = start;
  size = std::size_t{1} * rows * round_up_to_lanes(columns);
  layout.rows.resize(rows);
  layout.columns.resize(round_up_to_half_group(columns));
  for (int row = 0; row < rows; ++row) layout.rows[row] = row * kMaxLanes;
  for (int column = 0; column < std::ssize(layout.columns); ++column) {
    layout.columns[column] = column / kMaxLanes * rows * kMaxLanes + column % kMaxLanes;
  }
  return first + count * size;
}

void LoadedWeights::load(Device device, const LayerList& layers, std::span<const float> weights,
                         Passes passes) {
  require(weights.size() >= layers.end_weight(), "a network needs {} weights, and has {}",
          layers.end_weight(), weights.size());
  end_weight_ = 0;
  device_ = device;
  passes_ = passes;
  layers_.resize(layers.layers().size());
  if (device == Device::cpu) {
    pack(layers, weights);
  } else {
    plain_.upload(device, weights.first(layers.end_weight()));
    if (passes == Passes::both) {
      panels_.resize(layers.end_weight());
      layers.transpose(weights, panels_);
      transposed_.upload(device, panels_);
    }
  }
  end_weight_ = layers.end_weight();
}

void LoadedWeights::pack(const LayerList& layers, std::span<const float> weights) {
  std::size_t end = 0;
  for (std::size_t k = 0; k < layers_.size(); ++k) {
    const Layer& layer = layers.layers()[k];
    LayerPanels& own = layers_[k];
    own.first_bias = own.forward.place(end, layer.pixels(), layer.rows() - 1, layer.outputs);
    end = own.first_bias + round_up_to_lanes(layer.outputs);
    if (passes_ == Passes::both) {
      end = own.backward.place(end, layer.pixels() * layer.taps.count, layer.outputs, layer.inputs);
    }
  }
  panels_.assign(end, 0);

  for (std::size_t k = 0; k < layers_.size(); ++k) {
    const Layer& layer = layers.layers()[k];
    const auto& [forward, backward, first_bias] = layers_[k];
    const float* from = &weights[layer.first_weight];
    for (int row = 0; row < layer.rows() - 1; ++row) {
      for (int pixel = 0; pixel < layer.pixels(); ++pixel, from += layer.outputs) {
        float* to = &panels_[forward.first + pixel * forward.size + forward.layout.rows[row]];
        for (int out = 0; out < layer.outputs; out += kMaxLanes) {
          std::copy_n(from + out, std::min(kMaxLanes, layer.outputs - out), to + forward.layout.columns[out]);
        }
        if (passes_ == Passes::forward) continue;
        to = &panels_[backward.first + (pixel + row / layer.inputs) * backward.size +
                      backward.layout.columns[row % layer.inputs]];
        for (std::ptrdiff_t out = 0; out < layer.outputs; ++out) to[out * kMaxLanes] = from[out];
      }
    }
    std::copy_n(from, layer.outputs, &panels_[first_bias]);
  }
}

bool LoadedWeights::serves(Device device, const LayerList& layers, Passes passes) const {
  return device == device_ && layers.end_weight() == end_weight_ &&
         layers.layers().size() == layers_.size() && (passes == Passes::forward || passes_ == Passes::both);
}

MatrixRef<const float> LoadedWeights::matrix(int layer, int pixel) const {
  const Panels& panels = layers_[layer].forward;
  return panels.layout.read(&panels_[panels.first + pixel * panels.size]);
}

MatrixRef<const float> LoadedWeights::transposed_matrix(int layer, int tap_or_pixel) const {
  const Panels& panels = layers_[layer].backward;
  return panels.layout.read(&panels_[panels.first + tap_or_pixel * panels.size]);
}

}  // namespace mendfield::nn
