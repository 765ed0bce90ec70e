#include "nn/network.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"

namespace mendfield::nn {
namespace {

PlaneView skipped(const Layer& layer, std::span<const PlaneView> activations) {
  return layer.skip ? activations[layer.skip->activation].slice(layer.skip->first, layer.outputs)
                    : PlaneView{};
}

}  // namespace

Taps square_taps(int distance) {
  Taps taps{kMaxTaps};
  for (int tap = 0; tap < kMaxTaps; ++tap) taps.steps[tap] = distance * Offset{tap / 3 - 1, tap % 3 - 1};
  return taps;
}

Taps cross_taps(Offset arm) { return {5, {{}, arm, {arm.x, -arm.y}, -arm, {-arm.x, arm.y}}}; }

int Layer::reach() const {
  int farthest = 0;
  for (const Offset step : std::span(taps.steps, taps.count)) {
    farthest = std::max({farthest, std::abs(step.y), std::abs(step.x)});
  }
  return farthest;
}

void Network::add(Layer layer) {
  layer.inputs = channels(activations() - 1);
  for (const int count : {layer.inputs, layer.outputs}) {
    require(count >= 1 && count <= kMaxChannels, "layer '{}' has {} channels, and 1 to {} are allowed",
            layer.name, count, kMaxChannels);
  }
  require(layer.reach() <= kMargin, "layer '{}' looks {} pixels far, and the limit is {}", layer.name,
          layer.reach(), kMargin);
  if (const auto& skip = layer.skip) {
    require(skip->activation >= 0 && skip->activation < activations() && skip->first >= 0 &&
                skip->first <= channels(skip->activation) - layer.outputs,
            "layer '{}' adds channels that no earlier activation has", layer.name);
  }
  layer.first_weight = end_weight_;
  end_weight_ += layer.weight_count();
  layers_.push_back(std::move(layer));
}

int Network::lead(int activation) const {
  int rows = 0;
  for (const Layer& layer : std::span(layers_).subspan(activation)) rows += layer.reach();
  return rows;
}

int Network::window_rows(int activation) const {
  int rows = 1;
  for (int k = activation; k < std::ssize(layers_); ++k) {
    const Layer& layer = layers_[k];
    if (k == activation) rows = 2 * layer.reach() + 1;
    if (layer.skip && layer.skip->activation == activation)
      rows = std::max(rows, lead(activation) - lead(k + 1) + 1);
  }
  return rows;
}

void Network::initialise(Random& random, std::span<float> weights) const {
  for (const Layer& layer : layers_) {
    const float gain = layer.skip || !layer.rectified ? 0.4F : 1.4F;
    const float deviation = gain / std::sqrt(static_cast<float>(layer.rows()));
    const auto own = weights.subspan(layer.first_weight, layer.weight_count());
    for (float& weight : own) weight = deviation * random.normal();
    std::ranges::fill(own.last(layer.outputs), 0.0F);
  }
}

void Network::transpose(std::span<const float> weights, std::span<float> transposed) const {
  for (const Layer& layer : layers_) {
    for (int tap = 0; tap < layer.taps.count; ++tap) {
      const std::size_t first = layer.first_weight + std::size_t{1} * tap * layer.inputs * layer.outputs;
      for (std::size_t in = 0; in < static_cast<std::size_t>(layer.inputs); ++in) {
        for (std::size_t out = 0; out < static_cast<std::size_t>(layer.outputs); ++out) {
          transposed[first + out * layer.inputs + in] = weights[first + in * layer.outputs + out];
        }
      }
    }
  }
}

void Network::forward(const Sweep& sweep, Address<const float> weights,
                      std::span<const PlaneView> activations, const Placement& placement) const {
  for (int k = 0; k < std::ssize(layers_); ++k) {
    const Layer& layer = layers_[k];
    const Address<const float> matrix = weights + static_cast<std::ptrdiff_t>(layer.first_weight);
    const bool neighbours_read_it = k + 1 < std::ssize(layers_) && layers_[k + 1].reach() > 0;
    sweep.run(Convolve{activations[k], layer.taps, matrix,
                       matrix + std::ptrdiff_t{layer.rows() - 1} * layer.outputs, skipped(layer, activations),
                       layer.rectified ? leak_ : 1, placement.mask, activations[k + 1]},
              {placement.lead + lead(k + 1), placement.regions.empty() ? nullptr : &placement.regions[k + 1],
               placement.mask && neighbours_read_it},
              {activations[k + 1]});
  }
}

void Network::backward(const Sweep& sweep, Address<const float> transposed,
                       std::span<const PlaneView> activations, const Gradients& gradients,
                       const PlaneView& mask) const {
  for (std::size_t k = layers_.size(); k-- > 0;) {
    const Layer& layer = layers_[k];
    const auto first = static_cast<std::ptrdiff_t>(layer.first_weight);
    const PlaneView& by_input = gradients.by_activations[k];
    const PlaneView& by_sums = gradients.by_activations[k + 1];
    if (layer.rectified || layer.skip || mask) {
      sweep.run(RectifyBackward{activations[k + 1], layer.rectified ? leak_ : 1, mask, by_sums,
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
