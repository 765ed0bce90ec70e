// Planes have margins, so a frame that is only a few pixels thick would take many times its size in memory.
// Such a frame is completed in overlapping strips.
#pragma once

#include <vector>

#include "compute/offset.h"
#include "core/elements.h"

namespace mendfield::depth {

struct Strip {
  Offset corner;
  Offset size;
  /// The part that is not overlap, from the strip's corner.
  Offset own_first;
  Offset own_end;

  /// A view that is not given stays so.
  [[nodiscard]] ImageView of(const ImageView& view) const {
    return view.given() ? part_of(view, corner.y, corner.x, size.y, size.x) : view;
  }

  template <class T>
  void paste(const Image<T>& part, Image<T>& whole) const {
    for (int y = own_first.y; y < own_end.y; ++y) {
      std::copy(part.row(y) + own_first.x, part.row(y) + own_end.x,
                &whole(corner.y + y, corner.x + own_first.x));
    }
  }
};

/// None, unless `values` is long and thin. Each strip holds a measurement, or there are none either.
std::vector<Strip> strips_of(const Image<float>& values);

}  // namespace mendfield::depth
