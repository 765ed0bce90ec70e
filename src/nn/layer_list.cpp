#include "nn/layer_list.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"

namespace mendfield::nn {
namespace {

bool same_taps(const Taps& a, const Taps& b) {
  return std::ranges::equal(std::span(a.steps, a.count), std::span(b.steps, b.count));
}

}  // namespace

Taps square_taps(int distance) {
  Taps taps{kMaxTaps};
  for (int tap = 0; tap < kMaxTaps; ++tap) taps.steps[tap] = distance * Offset{tap / 3 - 1, tap % 3 - 1};
  return taps;
}

Taps cross_taps(Offset arm) { return {5, {{}, arm, {arm.x, -arm.y}, -arm, {-arm.x, arm.y}}}; }

Taps block_taps() { return {4, {{0, 0}, {0, 1}, {1, 0}, {1, 1}}}; }

int Layer::reach() const {
  int farthest = 0;
  for (const Offset step : std::span(taps.steps, taps.count)) {
    farthest = std::max({farthest, std::abs(step.y), std::abs(step.x)});
  }
  return farthest;
}

void require_within_margin(const Layer& layer) {
  require(layer.reach() <= kMargin, "layer '{}' looks {} pixels far, and the limit is {}", layer.name,
          layer.reach(), kMargin);
}

Raster LayerList::raster(int activation, Raster input) const {
  for (int i = 0; i < halvings(activation); ++i) input = input.halved();
  return input;
}

void LayerList::add(Layer layer) {
  layer.inputs = channels(activations() - 1);
  layer.halvings = halvings(activations() - 1);
  require(layer.inputs > 0 && layer.outputs > 0, "layer '{}' has no channels", layer.name);
  if (layer.scaling == Scaling::down) {
    require(same_taps(layer.taps, block_taps()), "layer '{}' halves the size, so it must read 2 x 2 pixels",
            layer.name);
    ++layer.halvings;
  } else if (layer.scaling == Scaling::up) {
    require(same_taps(layer.taps, {}), "layer '{}' doubles the size, so it must read one pixel", layer.name);
    require(--layer.halvings >= 0, "layer '{}' would be larger than the network's input", layer.name);
  }
  if (const auto& skip = layer.skip) {
    require(skip->activation >= 0 && skip->activation < activations() && skip->first >= 0 &&
                skip->first <= channels(skip->activation) - layer.outputs,
            "layer '{}' adds channels that no earlier activation has", layer.name);
    require(halvings(skip->activation) == layer.halvings, "layer '{}' adds channels of another size",
            layer.name);
  }
  layer.first_weight = end_weight_;
  end_weight_ += layer.weight_count();
  layers_.push_back(std::move(layer));
}

void LayerList::initialise(Random& random, std::span<float> weights) const {
  for (const Layer& layer : layers_) {
    const float gain = layer.skip || !layer.rectified ? 0.4F : 1.4F;
    const float deviation = gain / std::sqrt(static_cast<float>(layer.rows()));
    const auto own = weights.subspan(layer.first_weight, layer.weight_count());
    for (float& weight : own) weight = deviation * random.normal();
    std::ranges::fill(own.last(layer.outputs), 0.0F);
  }
}

void LayerList::transpose(std::span<const float> weights, std::span<float> transposed) const {
  for (const Layer& layer : layers_) {
    // The adjoint of halving makes 2 x 2 pixels from one, so the taps go into its columns.
    const int taps = layer.scaling == Scaling::down ? 1 : layer.taps.count;
    const std::size_t inputs = (layer.rows() - 1) / taps;
    const std::size_t columns = layer.columns();
    for (int tap = 0; tap < taps; ++tap) {
      const std::size_t first = layer.first_weight + tap * inputs * columns;
      for (std::size_t in = 0; in < inputs; ++in) {
        for (std::size_t out = 0; out < columns; ++out) {
          transposed[first + out * inputs + in] = weights[first + in * columns + out];
        }
      }
    }
  }
}

}  // namespace mendfield::nn
