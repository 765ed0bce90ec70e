// A small U-Net that predicts the unknown pixels of a 64 x 64 crop. It works on cells of 2 x 2 pixels, and
// each of its layers is one matrix product.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/aligned.h"
#include "shape/hole.h"

namespace mendfield::shape {

inline constexpr int kCropSide = 64;

/// Layer k makes the activation k + 1 from the activation k: a leaky rectifier of its product plus the
/// activation `skip`. The last layer has no rectifier. Activations are side x side x channels.
struct Layer {
  enum class Kind {
    point,  ///< 1 x 1.
    block,  ///< 3 x 3, with zeros round the crop.
    down,   ///< 2 x 2 cells become one.
    up,     ///< One cell becomes 2 x 2.
  };
  Kind kind;
  std::size_t channels;
  int skip = -1;

  std::size_t input_side = 0;
  std::size_t input_channels = 0;
  std::size_t side = 0;
  /// The product is (cells x inputs) (inputs x outputs). The weights have one more row: the biases.
  std::size_t cells = 0;
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  std::size_t first_weight = 0;

  [[nodiscard]] std::size_t weight_count() const { return (inputs + 1) * outputs; }
};

struct Network {
  /// All weights are 0.
  explicit Network(int classes);

  /// The mean prediction of several crops round the hole.
  [[nodiscard]] Beliefs vote(const Hole& hole) const;

  int class_count;
  std::vector<Layer> layers;
  AlignedVector<float> weights;
};

/// The memory for running a network on one crop after another.
class NetworkPass {
 public:
  explicit NetworkPass(const Network& network);

  /// The crop's top left pixel is `corner` of the canvas, and may lie outside it.
  void forward(const Canvas& canvas, Pixel corner);
  /// For a pixel of the crop.
  void predict(Pixel pixel, float* probabilities) const;

  /// After `forward(crop, {0, 0})`: adds the gradient of `weight` times the cross-entropy of `truth`, summed
  /// over the crop's unknown pixels, and returns that loss. `transposed` is from `transpose_weights`.
  double backward(const Canvas& crop, const Canvas& truth, float weight, std::span<const float> transposed,
                  std::span<float> gradient);

 private:
  [[nodiscard]] std::size_t first_logit(Pixel pixel) const;
  void run_layer(std::size_t k);
  void run_layer_backwards(std::size_t k, std::span<const float> transposed, std::span<float> gradient);

  const Network& network_;
  std::vector<AlignedVector<float>> activations_;
  std::vector<AlignedVector<float>> slopes_;  ///< The loss's derivative by each activation.
  /// Each layer's product has one side whose rows are patches of an activation, not single cells.
  std::vector<AlignedVector<float>> patches_;
};

/// Each layer's weights as outputs x inputs, without its biases, at its `first_weight`.
void transpose_weights(const Network& network, std::span<float> transposed);

}  // namespace mendfield::shape
