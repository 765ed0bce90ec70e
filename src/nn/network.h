// A list of layers of one size as part of a Sweep's chain, on planes that the caller owns. A network that
// stands alone, or changes size, runs on a Runner.
#pragma once

#include <span>

#include "nn/layer_list.h"
#include "nn/planar_pass.h"

namespace mendfield::nn {

/// How a forward pass fits into its Sweep.
struct Placement {
  int lead = 0;  ///< Of the last layer.
  /// Where each activation matters. Empty is everywhere, and a single one serves for all.
  std::span<const Region> regions{};
  /// If given, activations are multiplied by this plane, which must be zero outside the regions.
  PlaneView mask{};
};

class Network : private LayerList {
 public:
  using LayerList::activations;
  using LayerList::channels;
  using LayerList::end_weight;
  using LayerList::initialise;
  using LayerList::LayerList;
  using LayerList::layers;
  using LayerList::transpose;

  /// Throws InvalidInput if the layer does not fit those before it, or the kernels cannot run it.
  void add(Layer layer);

  /// How many rows the activation runs ahead of the last one.
  [[nodiscard]] int lead(int activation) const;
  /// The rows of the activation that the layers need at one time.
  [[nodiscard]] int window_rows(int activation) const;

  void forward(const Sweep& sweep, Address<const float> weights, std::span<const PlaneView> activations,
               const Placement& placement = {}) const;

  using Gradients = PlaneGradients;
  /// After `forward` over all rows. On the CPU it must run on one thread.
  void backward(const Sweep& sweep, Address<const float> transposed, std::span<const PlaneView> activations,
                const Gradients& gradients, const PlaneView& mask = {}) const;
};

}  // namespace mendfield::nn
