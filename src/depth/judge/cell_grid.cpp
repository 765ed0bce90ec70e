#include "depth/judge/cell_grid.h"

#include <algorithm>
#include <cmath>

#include "depth/judge/kernels.h"

namespace mendfield::depth::judging {
namespace {

constexpr int kSideStep = 4;

}  // namespace

int CellGrid::side_for(Offset frame_size) {
  constexpr double kPixelsPerStep = 350;
  return kSideStep *
         static_cast<int>(std::ceil(std::sqrt(1.0 * frame_size.y * frame_size.x) / kPixelsPerStep));
}

Offset CellGrid::size_for(Offset frame_size) {
  const int side = side_for(frame_size);
  return {(frame_size.y + side - 1) / side, (frame_size.x + side - 1) / side};
}

void CellGrid::describe(Device device, const JudgedFrame& frame, Pixels<const float> stddev,
                        const PlaneView& features) {
  const Offset size = size_for(frame.estimate.size);
  side_ = side_for(frame.estimate.size);
  scale_ = LevelScale::of(frame.least, frame.most, frame.kind == DepthKind::disparity);
  cells_ = cell_memory_.uninitialised(device, size);
  const Pixels<int> rays = ray_memory_.uninitialised(device, {4 * size.y, size.x});
  const float ratio = static_cast<float>(frame.estimate.count()) / static_cast<float>(frame.measured.count());
  const float coarseness = ratio > 1 ? 0.5F + std::min(std::log2(ratio), 10.0F) / 6 : 0;

  for_pixels(device, size, SumUpCells{frame, stddev, scale_, side_, cells_});
  for_pixels(device, {4, std::max(size.y, size.x)}, CastRays{cells_, rays});
  for_pixels(device, size,
             DescribeCells{cells_, rays, scale_, frame.photo.given(), frame.noisy, side_ == kSideStep,
                           coarseness, features});
}

}  // namespace mendfield::depth::judging
