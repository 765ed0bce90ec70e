// How a Runner works on the CPU. Each pixel's channels lie side by side, and a layer is the product
// (pixels x inputs) (inputs x outputs) over a list of pixels. Vectors then run along the channels, so they
// are full however small a level or a tile is, and halving or doubling only changes the list.
#pragma once

#include <array>
#include <vector>

#include "compute/buffer.h"
#include "nn/loaded_weights.h"
#include "nn/tiles.h"

namespace mendfield::nn {

class InterleavedPass {
 public:
  /// The first layer reads `input` in place.
  void lay_out(const LayerList& layers, const Raster& raster, const PlaneView& input);
  /// Lists the pixels that each layer makes.
  void select(const LayerList& layers, const TilePlan& plan);

  void forward(const LayerList& layers, const TilePlan& plan, const LoadedWeights& weights,
               const PlaneView& output) const;
  /// `by_input` may be no view.
  void backward(const LayerList& layers, const TilePlan& plan, const LoadedWeights& weights,
                const PlaneView& by_output, float* by_weights, const PlaneView& by_input);

 private:
  /// The floats from a value to the next along each axis.
  struct Steps {
    int image = 0;
    int row = 0;
    int pixel = 0;
    int channel = 1;

    [[nodiscard]] int to(int image_number, Offset p) const {
      return image_number * image + p.y * row + p.x * pixel;
    }
  };

  /// Where an activation and its gradient lie. The input's values stay in their planes.
  struct Placed {
    Raster raster;
    int margin = 0;  ///< Pixels of zeros round each image.
    Steps steps;
    std::size_t first = 0;
  };

  /// The offset of each pixel that a product makes, and of those that it reads for it.
  struct PixelLists {
    std::vector<int> made;
    std::vector<int> read;
    std::vector<int> skipped;
  };

  struct LayerTables {
    std::vector<int> inputs;           ///< From a pixel that is read to each channel of each tap.
    std::array<PixelLists, 4> pixels;  ///< A layer that doubles the size has four products.
  };

  [[nodiscard]] const Steps& value_steps(int activation) const {
    return activation == 0 ? input_steps_ : placed_[activation].steps;
  }
  [[nodiscard]] float* values(int activation) const {
    return activation == 0 ? input_ : values_.data() + (placed_[activation].first - input_size_);
  }
  [[nodiscard]] float* slopes(int activation) const { return slopes_.data() + placed_[activation].first; }
  /// 0, 1, 2 and so on.
  [[nodiscard]] std::span<const int> channel_offsets(int count) const {
    return std::span(counting_).first(count);
  }

  void clear_margins(int activation) const;
  /// Sets `offsets` to those of the pixels that layer k makes, or reads if `source`, in its product `pixel`.
  static void list_pixels(const Layer& layer, int k, const TilePlan& plan, int pixel, bool source,
                          const Steps& steps, std::vector<int>& offsets);
  void run_layer(const LayerList& layers, int k, const LoadedWeights& weights) const;
  void rectify_backwards(const LayerList& layers, int k, const TilePlan& plan, bool to_input,
                         float* by_biases) const;
  void add_weight_gradient(const Layer& layer, int k, float* by_weights);
  void add_input_gradient(const Layer& layer, int k, const LoadedWeights& weights, const TilePlan& plan);

  float* input_ = nullptr;
  Steps input_steps_;
  std::vector<Placed> placed_;
  std::size_t size_ = 0;
  std::size_t input_size_ = 0;  ///< What `slopes_` starts with and `values_` lacks.
  Buffer<float> values_;
  Buffer<float> slopes_;
  std::vector<LayerTables> tables_;
  std::vector<int> counting_;

  // Working memory of the backward pass.
  std::vector<int> weight_rows_;
  std::vector<int> input_pixels_;
  AlignedVector<float> padded_gradient_;
};

}  // namespace mendfield::nn
