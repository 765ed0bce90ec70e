// A network's weights on a device, in the order in which its kernels read them.
#pragma once

#include <span>
#include <vector>

#include "compute/aligned.h"
#include "nn/layer_list.h"
#include "nn/product.h"

namespace mendfield::nn {

enum class Passes { forward, both };

class LoadedWeights {
 public:
  /// `weights` are on the host, in the order of the LayerList. Call it again whenever they change.
  void load(Device device, const LayerList& layers, std::span<const float> weights,
            Passes passes = Passes::forward);

  [[nodiscard]] bool serves(Device device, const LayerList& layers, Passes passes) const;

  // On a GPU: as the LayerList has them, and as it transposes them.
  [[nodiscard]] Address<const float> plain() const { return plain_.address(); }
  [[nodiscard]] Address<const float> transposed() const { return transposed_.address(); }

  // On the CPU: matrices whose columns are padded with zeros to groups of 16.
  /// (Taps x inputs) x outputs. A layer that doubles the size has one for each of its four pixels.
  [[nodiscard]] MatrixRef<const float> matrix(int layer, int pixel) const;
  [[nodiscard]] const float* biases(int layer) const { return &panels_[layers_[layer].first_bias]; }
  /// Outputs x inputs, for one tap or one of those four pixels.
  [[nodiscard]] MatrixRef<const float> transposed_matrix(int layer, int tap_or_pixel) const;

 private:
  /// Matrices of one shape. Each group of columns is one run of memory, which a product reads in order.
  struct Panels {
    std::size_t first = 0;
    std::size_t size = 0;  ///< Of one matrix.
    MatrixLayout layout;

    /// Returns the end of `count` matrices.
    std::size_t place(std::size_t start, int count, int rows, int columns);
  };
  struct LayerPanels {
    Panels forward;
    Panels backward;
    std::size_t first_bias = 0;
  };

  void pack(const LayerList& layers, std::span<const float> weights);

  Device device_ = Device::cpu;
  Passes passes_ = Passes::forward;
  std::size_t end_weight_ = 0;
  std::vector<LayerPanels> layers_;
  AlignedVector<float> panels_;
  DeviceBuffer<float> plain_;
  DeviceBuffer<float> transposed_;
};

}  // namespace mendfield::nn
