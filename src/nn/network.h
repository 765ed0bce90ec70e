// A small convolutional network as a list of layers, forwards and backwards, on any device. Activation 0 is
// its input, and layer k makes activation k + 1 from activation k.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/random.h"
#include "nn/convolution.h"

namespace mendfield::nn {

/// A pixel and its 8 neighbours at this distance.
Taps square_taps(int distance = 1);
/// A pixel, and then `arm` turned by each quarter.
Taps cross_taps(Offset arm);

/// Some channels of an activation.
struct Channels {
  int activation = 0;
  int first = 0;
};

struct Layer {
  std::string name;
  int outputs = 0;
  Taps taps{};
  std::optional<Channels> skip{};  ///< Added to the sums.
  bool rectified = true;

  // Network::add sets these.
  int inputs = 0;
  std::size_t first_weight = 0;

  /// Its weights are a matrix with a column for each output: a row for each tap and input, then the biases.
  [[nodiscard]] int rows() const { return taps.count * inputs + 1; }
  [[nodiscard]] std::size_t weight_count() const { return std::size_t{1} * rows() * outputs; }
  [[nodiscard]] int reach() const;
};

/// How a forward pass fits into its Sweep.
struct Placement {
  int lead = 0;  ///< Of the last layer.
  /// Where each activation matters. Empty is everywhere.
  std::span<const Region> regions{};
  /// If given, activations are multiplied by this plane, which must be zero outside the regions.
  PlaneView mask{};
};

class Network {
 public:
  /// Its weights start at `first_weight` of an array that it may share with other networks.
  explicit Network(int inputs = 0, std::size_t first_weight = 0, float leak = 0.125F)
      : inputs_(inputs), end_weight_(first_weight), leak_(leak) {}

  /// Throws InvalidInput if the layer does not fit those before it.
  void add(Layer layer);

  [[nodiscard]] const std::vector<Layer>& layers() const { return layers_; }
  [[nodiscard]] int activations() const { return static_cast<int>(layers_.size()) + 1; }
  [[nodiscard]] int channels(int activation) const {
    return activation == 0 ? inputs_ : layers_[activation - 1].outputs;
  }
  [[nodiscard]] std::size_t end_weight() const { return end_weight_; }
  /// How many rows the activation runs ahead of the last one.
  [[nodiscard]] int lead(int activation) const;
  /// The rows of the activation that the layers need at one time.
  [[nodiscard]] int window_rows(int activation) const;

  /// Weights that keep the activations' size, and biases of zero.
  void initialise(Random& random, std::span<float> weights) const;
  /// Each layer's weights as taps x outputs x inputs, which `backward` needs.
  void transpose(std::span<const float> weights, std::span<float> transposed) const;

  void forward(const Sweep& sweep, Address<const float> weights, std::span<const PlaneView> activations,
               const Placement& placement = {}) const;

  struct Gradients {
    /// In: the loss's own gradient by each activation. Out: the first one holds the whole gradient by the
    /// input.
    std::span<const PlaneView> by_activations;
    /// Added to. It needs room for kMaxLanes floats past the last weight.
    Address<float> by_weights;
  };
  /// After `forward` over all rows. On the CPU it must run on one thread.
  void backward(const Sweep& sweep, Address<const float> transposed, std::span<const PlaneView> activations,
                const Gradients& gradients, const PlaneView& mask = {}) const;

 private:
  int inputs_;
  std::size_t end_weight_;
  float leak_;
  std::vector<Layer> layers_;
};

}  // namespace mendfield::nn
