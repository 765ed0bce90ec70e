// A model that trusts every measurement lets a wrong one drag all the pixels round it. So it does not get to
// see a measurement that lies well before or behind all its neighbours, although it has their colour.
#pragma once

#include "depth/frame.h"

namespace mendfield::depth {

class StrayFilter {
 public:
  /// The frame's readings, which must not be coarse, with NaN at the strays.
  Pixels<const float> run(const Frame& frame, DepthKind kind);
  /// The same for the scattered distances that were seen past an outline. A true gap in a thing can look like
  /// that, so only a repair asks for it.
  Pixels<const float> without_seen_past(const Frame& frame, DepthKind kind);

 private:
  PixelBuffer<Offset> samples_;
  PixelBuffer<float> rest_;
};

}  // namespace mendfield::depth
