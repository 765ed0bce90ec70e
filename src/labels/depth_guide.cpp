#include "labels/depth_guide.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "core/elements.h"

namespace mendfield::labels {

DepthGuide::DepthGuide(Job& job, const Space& space, const ImageView& depth, const ImageView& color,
                       DepthKind kind) {
  const PointGrid& grid = space.grid();
  require(grid.slices == 1, "a depth map guides an image, not a volume");
  require_image("depth", depth);
  require(kind != DepthKind::height, "kind is height, and a guide must be depth or disparity");
  require(depth.channels == 1, "depth has {} channels, and must have one", depth.channels);
  log_depth = read_channel<float>(depth);
  const float saturated = depth.type == ElementType::uint16 ? UINT16_MAX : INFINITY;
  const auto measured = [&](float value) { return value > 0 && value < saturated; };
  if (depth.height != grid.height || depth.width != grid.width ||
      !std::ranges::all_of(log_depth.elements(), measured)) {
    // Completion takes a grey, RGB or RGBA photo. Of any other guide it gets the first channel.
    ImageView photo = color;
    if (photo.channels != 3 && photo.channels != 4) photo.channels = 1;
    const auto report = [&](const Progress& now) {
      job.report(now.stage, now.done, now.total);
      return true;
    };
    DepthOptions options = {
        .kind = kind, .uncertainty = true, .run = {thread_count(), Device::cpu, job.seed(), report}};
    options.max_risk = 1;  // The kernel weighs each estimate by its deviation instead.
    DepthResult completed = complete_depth(depth, photo, options);
    space.tiling.require_array("depth", completed.depth);
    log_depth = std::move(completed.depth);
    deviation = std::move(completed.stddev);
    std::ranges::transform(deviation.elements(), log_depth.elements(), deviation.row(0),
                           [](float stddev, float value) { return value > 0 ? stddev / value : INFINITY; });
    job.assume("The depth map was completed at {} pixels.",
               std::ranges::count(completed.filled.elements(), 1));
  }
  for (float& value : log_depth.elements()) value = value > 0 ? std::log(value) : 0;
}

DepthGuide DepthGuide::part(const PointGrid& outer, const GridBox& box) const {
  DepthGuide guide;
  guide.log_depth = crop(log_depth, outer, box);
  guide.deviation = crop(deviation, outer, box);
  return guide;
}

Image<float> DepthGuide::trust(double width) const {
  Image<float> shares = deviation;
  for (float& value : shares.elements())
    value = static_cast<float>(1 / (1 + (value / width) * (value / width)));
  return shares;
}

}  // namespace mendfield::labels
