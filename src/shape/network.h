// A small U-Net that predicts the unknown pixels of a square crop. It works on cells of 2 x 2 pixels, and
// each of its layers is one matrix product.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compute/aligned.h"
#include "nn/product.h"
#include "shape/hole.h"

namespace mendfield::shape {

inline constexpr int kCropSide = 64;

/// Of an activation: side x side cells, inside a border of one cell that holds zeros.
struct ActivationShape {
  int side = 0;
  int channels = 0;

  [[nodiscard]] int row_step() const { return (side + 2) * channels; }
  /// Where a cell starts, when several crops' activations follow each other.
  [[nodiscard]] int offset(int crop, int y, int x) const {
    return (crop * (side + 2) + y + 1) * row_step() + (x + 1) * channels;
  }
};

/// Layer k makes the activation k + 1 from the activation k: a leaky rectifier of its product, its biases and
/// the activation `skip`. The last layer has no rectifier.
struct Layer {
  enum class Kind {
    point,  ///< 1 x 1.
    block,  ///< 3 x 3.
    down,   ///< 2 x 2 cells become one.
    up,     ///< One cell becomes 2 x 2.
  };
  Kind kind;
  int channels;
  int skip = -1;

  ActivationShape input{};
  ActivationShape output{};
  /// The product is (cells x inputs) (inputs x outputs). These say where a cell's inputs and outputs lie.
  std::vector<int> input_offsets{};
  std::vector<int> output_offsets{};
  nn::MatrixLayout weights{};
  nn::MatrixLayout transposed_weights{};
  std::size_t first_weight = 0;

  /// A bias per channel follows the matrix.
  [[nodiscard]] std::size_t matrix_size() const { return input_offsets.size() * output_offsets.size(); }
  [[nodiscard]] std::size_t weight_count() const { return matrix_size() + channels; }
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

/// Each layer's matrix as outputs x inputs, at its `first_weight`.
void transpose_weights(const Network& network, std::span<float> transposed);

}  // namespace mendfield::shape
