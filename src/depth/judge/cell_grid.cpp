#include "depth/judge/cell_grid.h"

#include <algorithm>
#include <cmath>

#include "depth/judge/kernels.h"

namespace mendfield::depth::judging {
namespace {

constexpr int kSideStep = 4;

/// As `for_pixels`. A cell is the work of many pixels, so fewer rows are worth a task.
template <class CellKernel>
void for_cells(Device device, Offset size, const CellKernel& kernel) {
  constexpr int kPixelsOfWork = 32;
  if (device != Device::cpu) return run_on_gpu(kernel, size);
  parallel_rows(size.y, kPixelsOfWork * size.x, [&](int y) {
    const CellKernel own =
        kernel;  // NOLINT(performance-unnecessary-copy-initialization): no store can change it
    for (int x = 0; x < size.x; ++x) own(y, x);
  });
}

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

  for_cells(device, size, SumUpCells{frame, stddev, scale_, side_, cells_});
  for_pixels(device, {4, std::max(size.y, size.x)}, CastRays{cells_, rays});
  for_cells(device, size,
            DescribeCells{cells_, rays, scale_, frame.photo.given(), frame.noisy, side_ == kSideStep,
                          coarseness, features});
}

}  // namespace mendfield::depth::judging
