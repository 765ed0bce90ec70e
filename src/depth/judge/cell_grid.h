// A frame cut into square cells, on which the judge's network runs.
#pragma once

#include "depth/judge/feature_kernels.h"

namespace mendfield::depth::judging {

class CellGrid {
 public:
  /// Cells grow with the frame, so that the network sees as much of a large one as of one of 640 x 480.
  static int side_for(Offset frame_size);
  static Offset size_for(Offset frame_size);

  /// Writes kFeatureCount planes of `size_for` the estimate.
  void describe(Device device, const JudgedFrame& frame, Pixels<const float> stddev,
                const PlaneView& features);

  /// Of the last frame.
  [[nodiscard]] const LevelScale& scale() const { return scale_; }
  [[nodiscard]] Pixels<const Cell> cells() const { return cells_; }
  [[nodiscard]] float cells_per_pixel() const { return 1 / static_cast<float>(side_); }

 private:
  int side_ = 1;
  LevelScale scale_;
  Pixels<Cell> cells_;
  PixelBuffer<Cell> cell_memory_;
  PixelBuffer<int> ray_memory_;
};

}  // namespace mendfield::depth::judging
