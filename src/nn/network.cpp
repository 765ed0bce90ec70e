#include "nn/network.h"

#include <algorithm>

#include "core/check.h"

namespace mendfield::nn {
namespace {

PlaneView skipped(const Layer& layer, std::span<const PlaneView> activations) {
  return layer.skip ? activations[layer.skip->activation].slice(layer.skip->first, layer.outputs)
                    : PlaneView{};
}

}  // namespace

void Network::add(Layer layer) {
  for (const int count : {channels(activations() - 1), layer.outputs}) {
    require(count >= 1 && count <= kMaxChannels, "layer '{}' has {} channels, and 1 to {} are allowed",
            layer.name, count, kMaxChannels);
  }
  require(layer.reach() <= kMargin, "layer '{}' looks {} pixels far, and the limit is {}", layer.name,
          layer.reach(), kMargin);
  require(layer.scaling == Scaling::same, "layer '{}' changes the size, and these planes have one",
          layer.name);
  LayerList::add(std::move(layer));
}

int Network::lead(int activation) const {
  int rows = 0;
  for (const Layer& layer : std::span(layers()).subspan(activation)) rows += layer.reach();
  return rows;
}

int Network::window_rows(int activation) const {
  int rows = 1;
  for (int k = activation; k < std::ssize(layers()); ++k) {
    const Layer& layer = layers()[k];
    if (k == activation) rows = 2 * layer.reach() + 1;
    if (layer.skip && layer.skip->activation == activation)
      rows = std::max(rows, lead(activation) - lead(k + 1) + 1);
  }
  return rows;
}

void Network::forward(const Sweep& sweep, Address<const float> weights,
                      std::span<const PlaneView> activations, const Placement& placement) const {
  for (int k = 0; k < std::ssize(layers()); ++k) {
    const Layer& layer = layers()[k];
    const Address<const float> matrix = weights + static_cast<std::ptrdiff_t>(layer.first_weight);
    const bool neighbours_read_it = k + 1 < std::ssize(layers()) && layers()[k + 1].reach() > 0;
    sweep.run(Convolve{activations[k], layer.taps, matrix,
                       matrix + std::ptrdiff_t{layer.rows() - 1} * layer.outputs, skipped(layer, activations),
                       leak(layer), placement.mask, activations[k + 1]},
              {placement.lead + lead(k + 1), placement.regions.empty() ? nullptr : &placement.regions[k + 1],
               placement.mask && neighbours_read_it},
              {activations[k + 1]});
  }
}

void Network::backward(const Sweep& sweep, Address<const float> transposed,
                       std::span<const PlaneView> activations, const Gradients& gradients,
                       const PlaneView& mask) const {
  for (std::size_t k = layers().size(); k-- > 0;) {
    const Layer& layer = layers()[k];
    const auto first = static_cast<std::ptrdiff_t>(layer.first_weight);
    const PlaneView& by_input = gradients.by_activations[k];
    const PlaneView& by_sums = gradients.by_activations[k + 1];
    if (layer.rectified || layer.skip || mask) {
      sweep.run(RectifyBackward{activations[k + 1], leak(layer), mask, by_sums,
                                skipped(layer, gradients.by_activations)});
    }
    sweep.run(WeightGradient{activations[k], layer.taps, by_sums, gradients.by_weights + first});
    Taps mirrored = layer.taps;
    for (Offset& step : mirrored.steps) step = -step;
    sweep.run(Convolve{
        .in = by_sums, .taps = mirrored, .weights = transposed + first, .addend = by_input, .out = by_input});
  }
}

}  // namespace mendfield::nn
