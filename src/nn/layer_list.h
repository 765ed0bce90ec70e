// What a convolutional network is, apart from how it runs: its layers and where their weights lie. Activation
// 0 is its input, and layer k makes activation k + 1 from activation k.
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
/// The 2 x 2 pixels that start at a pixel.
Taps block_taps();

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
  Scaling scaling = Scaling::same;

  // LayerList::add sets these.
  int inputs = 0;
  std::size_t first_weight = 0;
  int halvings = 0;  ///< From the network's input to the layer's output.

  /// Its weights are a matrix with a column for each output: a row for each tap and input, then the biases.
  [[nodiscard]] int rows() const { return taps.count * inputs + 1; }
  /// How many pixels it makes from one set of inputs.
  [[nodiscard]] int pixels() const { return scaling == Scaling::up ? 4 : 1; }
  /// A layer that scales up has columns for each of its four pixels, which share their biases.
  [[nodiscard]] int columns() const { return pixels() * outputs; }
  [[nodiscard]] std::size_t first_bias() const {
    return first_weight + std::size_t{1} * (rows() - 1) * columns();
  }
  [[nodiscard]] std::size_t weight_count() const { return first_bias() - first_weight + outputs; }
  [[nodiscard]] int reach() const;
};

/// Throws InvalidInput if the layer looks beyond the margin that planes have.
void require_within_margin(const Layer& layer);

class LayerList {
 public:
  /// Its weights start at `first_weight` of an array that it may share with other networks.
  explicit LayerList(int inputs = 0, std::size_t first_weight = 0, float leak = 0.125F)
      : inputs_(inputs), end_weight_(first_weight), leak_(leak) {}

  /// Throws InvalidInput if the layer does not fit those before it.
  void add(Layer layer);

  [[nodiscard]] const std::vector<Layer>& layers() const { return layers_; }
  [[nodiscard]] int activations() const { return static_cast<int>(layers_.size()) + 1; }
  [[nodiscard]] int channels(int activation) const {
    return activation == 0 ? inputs_ : layers_[activation - 1].outputs;
  }
  [[nodiscard]] int halvings(int activation) const {
    return activation == 0 ? 0 : layers_[activation - 1].halvings;
  }
  /// Of the activation, when the input has this one.
  [[nodiscard]] Raster raster(int activation, Raster input) const;
  [[nodiscard]] std::size_t end_weight() const { return end_weight_; }
  /// The slope below 0 of what follows the layer's sums: 1 unless it is rectified.
  [[nodiscard]] float leak(const Layer& layer) const { return layer.rectified ? leak_ : 1; }

  /// Weights that keep the activations' size, and biases of zero.
  void initialise(Random& random, std::span<float> weights) const;
  /// Each layer's weights as those of its adjoint, which a backward pass on planes needs.
  void transpose(std::span<const float> weights, std::span<float> transposed) const;

 private:
  int inputs_;
  std::size_t end_weight_;
  float leak_;
  std::vector<Layer> layers_;
};

}  // namespace mendfield::nn
