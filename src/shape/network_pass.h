// Runs the network on a batch of crops, forwards and backwards. Each layer computes only the cells that the
// wanted pixels depend on.
#pragma once

#include <span>
#include <vector>

#include "shape/network.h"

namespace mendfield::shape {

inline constexpr int kPixelsPerCell = 4;

struct Crop {
  const Canvas* canvas;
  Pixel corner;                   ///< The crop's top left pixel, which may lie outside the canvas.
  std::span<const Pixel> wanted;  ///< Pixels of the canvas within the crop. There is at least one.
};

class NetworkPass {
 public:
  /// With memory for batches of `crop_count` crops.
  NetworkPass(const Network& network, int crop_count);

  /// The crops must outlive the calls below.
  void forward(std::span<const Crop> crops);
  /// For one of a crop's wanted pixels.
  void predict(int crop, Pixel pixel, float* probabilities) const;

  /// Adds the gradient of the loss, and returns the loss: for each crop, the cross-entropy of its truth
  /// summed over the wanted pixels, over the root of their number. That is between weighing every pixel and
  /// every hole alike. `transposed` is from nn::LayerList::transpose.
  double backward(std::span<const Canvas> truths, std::span<const float> transposed,
                  std::span<float> gradient);

 private:
  struct Activation {
    ActivationShape shape;
    AlignedVector<float> values;
    AlignedVector<float> slopes{};  ///< The loss's derivative by each value.
    std::vector<Box> needed{};      ///< Each crop's cells that are computed.

    /// Calls `run(offset, floats)` for each row of needed cells.
    template <class Run>
    void for_each_run(const Run& run) const;
  };

  /// Where each row of a layer's product reads and writes.
  struct Cells {
    std::vector<int> inputs;
    std::vector<int> outputs;
  };

  void plan_layer(std::size_t k);
  void read_crop(int crop);
  void run_layer(std::size_t k);
  void run_layer_backwards(std::size_t k, std::span<const float> transposed, std::span<float> gradient);
  [[nodiscard]] int first_logit(int crop, Pixel pixel) const;

  const Network& network_;
  std::span<const Crop> crops_;
  std::vector<Activation> activations_;
  std::vector<Cells> cells_;
};

}  // namespace mendfield::shape
