#include "nn/planar_pass.h"

namespace mendfield::nn {
namespace {

PlaneView skipped(const Layer& layer, std::span<const PlaneView> activations) {
  return layer.skip ? activations[layer.skip->activation].slice(layer.skip->first, layer.outputs)
                    : PlaneView{};
}

/// Adds what the gradient by a layer's sums owes to its input. Halving and doubling are each other's
/// adjoints.
Convolve adjoint_kernel(const Layer& layer, Address<const float> transposed, const PlaneView& by_sums,
                        const PlaneView& by_input) {
  Convolve kernel{.in = by_sums, .taps = {}, .weights = transposed, .addend = by_input, .out = by_input};
  if (layer.scaling == Scaling::same) {
    kernel.taps = layer.taps;
    for (Offset& step : kernel.taps.steps) step = -step;
  } else if (layer.scaling == Scaling::up) {
    kernel.taps = block_taps();
    kernel.scaling = Scaling::down;
  } else {
    kernel.scaling = Scaling::up;
  }
  return kernel;
}

}  // namespace

Convolve layer_kernel(const LayerList& layers, int k, Address<const float> weights,
                      std::span<const PlaneView> activations, const PlaneView& mask) {
  const Layer& layer = layers.layers()[k];
  return {activations[k],
          layer.taps,
          weights + static_cast<std::ptrdiff_t>(layer.first_weight),
          weights + static_cast<std::ptrdiff_t>(layer.first_bias()),
          skipped(layer, activations),
          layers.leak(layer),
          mask,
          activations[k + 1],
          layer.scaling};
}

void run_backwards(const LayerList& layers, const Sweep& sweep, Address<const float> transposed,
                   std::span<const PlaneView> activations, const PlaneGradients& gradients,
                   const PlaneView& mask) {
  for (int k = layers.activations() - 1; k-- > 0;) {
    const Layer& layer = layers.layers()[k];
    const Sweep over_input(sweep.device(), layers.raster(k, sweep.raster()));
    const Sweep over_output(sweep.device(), layers.raster(k + 1, sweep.raster()));
    const auto first = static_cast<std::ptrdiff_t>(layer.first_weight);
    const PlaneView& by_input = gradients.by_activations[k];
    const PlaneView& by_sums = gradients.by_activations[k + 1];
    if (layer.rectified || layer.skip || mask) {
      over_output.run(RectifyBackward{activations[k + 1], layers.leak(layer), mask, by_sums,
                                      skipped(layer, gradients.by_activations)});
    }
    (layer.scaling == Scaling::up ? over_input : over_output)
        .run(
            WeightGradient{activations[k], layer.taps, by_sums, gradients.by_weights + first, layer.scaling});
    if (by_input) over_input.run(adjoint_kernel(layer, transposed + first, by_sums, by_input));
  }
}

void PlanarPass::take_hidden(const LayerList& layers, PlaneStore& store, const PlaneView& first,
                             const PlaneView& last, std::vector<PlaneView>& views) const {
  views.assign(layers.activations(), first);
  views.back() = last;
  store.lay_out(device_, [&] {
    for (int k = 1; k + 1 < layers.activations(); ++k) {
      views[k] = store.take(layers.raster(k, raster_), layers.channels(k));
    }
  });
}

void PlanarPass::lay_out(const LayerList& layers, Device device, const Raster& raster, const PlaneView& input,
                         const PlaneView& output) {
  device_ = device;
  raster_ = raster;
  take_hidden(layers, values_, input, output, activations_);
}

void PlanarPass::forward(const LayerList& layers, const LoadedWeights& weights) const {
  for (int k = 0; k + 1 < layers.activations(); ++k) {
    Sweep(device_, layers.raster(k + 1, raster_)).run(layer_kernel(layers, k, weights.plain(), activations_));
  }
}

void PlanarPass::backward(const LayerList& layers, const LoadedWeights& weights, const PlaneView& by_output,
                          Address<float> by_weights, const PlaneView& by_input) {
  take_hidden(layers, slopes_, by_input, by_output, by_activations_);
  slopes_.clear();
  run_backwards(layers, Sweep(device_, raster_), weights.transposed(), activations_,
                {by_activations_, by_weights});
}

}  // namespace mendfield::nn
