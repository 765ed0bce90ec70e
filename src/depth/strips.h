// Some frames are completed in overlapping strips, to save memory.
#pragma once

#include <vector>

#include "compute/pixels.h"
#include "core/elements.h"

namespace mendfield::depth {

struct Window {
  Offset corner;
  Offset size;

  /// A view that is not given stays so.
  [[nodiscard]] ImageView of(const ImageView& view) const {
    return view.given() ? part_of(view, corner.y, corner.x, size.y, size.x) : view;
  }
};

struct Strip {
  Window result;
  Window measured;  ///< The same part of the scene, in the measurements.
  /// The part that is not overlap, from the strip's corner.
  Offset own_first;
  Offset own_end;
};

// The functions that cut add to `strips`, which starts empty.

/// Planes have margins, so a frame that is only a few pixels thick would take many times its size in memory.
bool is_long_and_thin(Offset size);

/// `values` are on the host. Each strip holds a measurement, or there are no strips.
void cut_thin_frame(Pixels<const float> values, std::vector<Strip>& strips);

/// Whether the stages' planes for so many single pixels would take gigabytes.
bool is_large(Offset size);

/// Cuts between rows, and only where measurements line both sides of the cut, so that no strip needs to see
/// past its overlap. `values` are on the host. No strips if there is no such place.
void cut_large_frame(Pixels<const float> values, std::vector<Strip>& strips);

/// A coarse pixel hardly matters a few of its sides away, so a large result need not be solved at once. No
/// strips if it is small, or if its rows and the coarse rows end together too seldom to cut there.
void cut_for_upsampling(Offset measured, Offset size, std::vector<Strip>& strips);

}  // namespace mendfield::depth
