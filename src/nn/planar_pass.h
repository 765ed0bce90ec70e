// How a Runner works on a GPU: activations are planes, and each layer is the kernels of convolution.h.
#pragma once

#include <span>
#include <vector>

#include "nn/loaded_weights.h"

namespace mendfield::nn {

/// Layer k on planes. `weights` is the array that the list's weights lie in.
Convolve layer_kernel(const LayerList& layers, int k, Address<const float> weights,
                      std::span<const PlaneView> activations, const PlaneView& mask = {});

struct PlaneGradients {
  /// In: the loss's own gradient by each activation. Out: the first one holds the whole gradient by the
  /// input.
  std::span<const PlaneView> by_activations;
  /// Added to. On the CPU it needs room for kMaxLanes floats past the last weight.
  Address<float> by_weights;
};

/// All layers, from the last to the first. `sweep` covers the input. The gradient by that may be no view.
void run_backwards(const LayerList& layers, const Sweep& sweep, Address<const float> transposed,
                   std::span<const PlaneView> activations, const PlaneGradients& gradients,
                   const PlaneView& mask = {});

class PlanarPass {
 public:
  void lay_out(const LayerList& layers, Device device, const Raster& raster, const PlaneView& input,
               const PlaneView& output);
  void forward(const LayerList& layers, const LoadedWeights& weights) const;
  /// `by_input` holds zeros, or is no view.
  void backward(const LayerList& layers, const LoadedWeights& weights, const PlaneView& by_output,
                Address<float> by_weights, const PlaneView& by_input);

 private:
  /// Sets `views` to `first`, planes for each hidden activation, and `last`.
  void take_hidden(const LayerList& layers, PlaneStore& store, const PlaneView& first, const PlaneView& last,
                   std::vector<PlaneView>& views) const;

  Device device_ = Device::cuda;
  Raster raster_;
  PlaneStore values_;
  PlaneStore slopes_{false};
  std::vector<PlaneView> activations_;
  std::vector<PlaneView> by_activations_;
};

}  // namespace mendfield::nn
