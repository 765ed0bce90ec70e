// Crops of canvases as the network's input, and its output as their pixels' classes.
#pragma once

#include <span>
#include <vector>

#include "nn/runner.h"
#include "shape/network.h"

namespace mendfield::shape {

inline constexpr int kPixelsPerCell = 4;

struct Crop {
  const Canvas* canvas;
  Pixel corner;                   ///< The crop's top left pixel, which may lie outside the canvas.
  std::span<const Pixel> wanted;  ///< Pixels of the canvas within the crop. There is at least one.
};

class CropBatch {
 public:
  explicit CropBatch(const HoleNetwork& network) : network_(network), runner_(network.layer_list) {}

  /// The crops must outlive the calls below.
  void forward(std::span<const Crop> crops);
  /// For one of a crop's wanted pixels.
  void predict(int crop, Pixel pixel, float* probabilities) const;

  /// Adds the gradient of the loss, and returns the loss: for each crop, the cross-entropy of its truth
  /// summed over the wanted pixels, over the root of their number. That is between weighing every pixel and
  /// every hole alike.
  double backward(std::span<const Canvas> truths, std::span<float> gradient);

 private:
  void write_crop(int crop, const PlaneView& input) const;
  /// The pixel's first class in planes like the output's.
  [[nodiscard]] float* first_class(const PlaneView& planes, int crop, Pixel pixel) const;

  const HoleNetwork& network_;
  nn::Runner runner_;
  std::span<const Crop> crops_;
  std::vector<nn::PixelTile> wanted_cells_;
  PlaneView logits_;
};

}  // namespace mendfield::shape
