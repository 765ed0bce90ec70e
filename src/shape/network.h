// A small U-Net that predicts the unknown pixels of a square crop. It works on cells of 2 x 2 pixels, and
// each of its layers is one matrix product.
#pragma once

#include <vector>

#include "compute/aligned.h"
#include "nn/layer_list.h"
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

/// A layer as the product (cells x inputs) (inputs x outputs), which reads and writes activations in place.
struct LayerProduct {
  LayerProduct(const nn::Layer& layer, ActivationShape input_shape);

  ActivationShape input;
  ActivationShape output;
  /// Where a cell's inputs and outputs lie.
  std::vector<int> input_offsets;
  std::vector<int> output_offsets;
  nn::MatrixLayout weights;
  nn::MatrixLayout transposed_weights;  ///< As nn::LayerList::transpose leaves them.
};

struct Network {
  /// All weights are 0.
  explicit Network(int classes);

  /// The mean prediction of several crops round the hole.
  [[nodiscard]] Beliefs vote(const Hole& hole) const;

  [[nodiscard]] const std::vector<nn::Layer>& layers() const { return layer_list.layers(); }

  int class_count;
  nn::LayerList layer_list;
  std::vector<LayerProduct> products;  ///< One for each layer.
  AlignedVector<float> weights;
};

}  // namespace mendfield::shape
