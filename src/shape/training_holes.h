// Holes cut in training masks, so that what they hid is known.
#pragma once

#include <span>

#include "core/random.h"
#include "shape/mask_set.h"

namespace mendfield::shape {

/// A square of a mask. Both canvases are kOutside where it leaves the mask.
struct TrainingCrop {
  Canvas truth;
  Canvas canvas;  ///< With at least one unknown pixel.
  Spot centre;
};

/// A crop of kCropSide from one of the masks `among`: slightly turned, sheared and scaled, sometimes from a
/// coarser copy of a large mask, with boxes, blobs, strokes or specks cut out.
TrainingCrop draw_varied_crop(const MaskSet& masks, std::span<const int> among, Random random);

/// A crop of the mask as it is, with one box cut out and all that a vote can see round it.
TrainingCrop draw_plain_crop(const MaskSet& masks, std::span<const int> among, Random random);

}  // namespace mendfield::shape
