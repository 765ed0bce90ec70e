// Runs a network on tiles of an image of any size, in bounded memory. It cuts the output into squares, and
// for each square that holds wanted pixels it runs on a cutout with all the input that they depend on.
// The results are those of a Runner on the whole image, bit for bit.
#pragma once

#include <span>
#include <vector>

#include "core/function_ref.h"
#include "nn/runner.h"

namespace mendfield::nn {

struct Cutout {
  /// Where the planes of the input and of the output lie in the whole input and output.
  PixelTile input_place;
  PixelTile output_place;
  PlaneView input;
  /// The output that was asked for, counted from the cutout's corner. No other cutout has these pixels.
  std::span<const PixelTile> wanted;
};

class TiledRunner {
 public:
  /// Larger squares take more memory, and spend less on the surroundings that they share.
  explicit TiledRunner(LayerList layers, int square_side = 512);

  /// Calls `visit` for one cutout after another, with a runner that is prepared for it. `visit` fills the
  /// input, calls `forward` and reads the output. It may go on to `backward`, whose gradients add up to those
  /// of the whole image. `wanted` are tiles of the output for one image of `size`, and may overlap.
  void for_each_cutout(Device device, Offset size, std::span<const PixelTile> wanted,
                       FunctionRef<void(const Cutout&, Runner&)> visit);

 private:
  /// Of the input, with a corner at which every level has one of its own pixels' corners.
  [[nodiscard]] PixelTile surroundings(const Raster& image, const PixelTile& bounds);

  Runner runner_;
  int square_side_;
  TilePlan plan_;
  std::vector<PixelTile> in_band_;
  std::vector<PixelTile> in_square_;
};

}  // namespace mendfield::nn
