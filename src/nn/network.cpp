#include "nn/network.h"

#include <algorithm>

#include "core/check.h"

namespace mendfield::nn {

void Network::add(Layer layer) {
  for (const int count : {channels(activations() - 1), layer.outputs}) {
    require(count >= 1 && count <= kMaxChannels, "layer '{}' has {} channels, and 1 to {} are allowed",
            layer.name, count, kMaxChannels);
  }
  require_within_margin(layer);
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
    const bool neighbours_read_it = k + 1 < std::ssize(layers()) && layers()[k + 1].reach() > 0;
    const std::span regions = placement.regions;
    const Region* region = regions.empty() ? nullptr : &regions[regions.size() == 1 ? 0 : k + 1];
    sweep.run(layer_kernel(*this, k, weights, activations, placement.mask),
              {placement.lead + lead(k + 1), region, placement.mask && neighbours_read_it},
              {activations[k + 1]});
  }
}

void Network::backward(const Sweep& sweep, Address<const float> transposed,
                       std::span<const PlaneView> activations, const Gradients& gradients,
                       const PlaneView& mask) const {
  run_backwards(*this, sweep, transposed, activations, gradients, mask);
}

}  // namespace mendfield::nn
