// Brings a guide of any type and channel count to a few channels in a known unit.
#pragma once

#include "compute/job.h"
#include "labels/space.h"

namespace mendfield::labels {

/// Empty if there is no guide, or if it is the same everywhere.
struct Guide {
  /// A kernel's width for `share` of the range. Below the noise, no two pixels would look alike.
  [[nodiscard]] double width(double share) const;

  Image<float> values;  ///< In units of the guide's range.
  double noise = 0;     ///< Its standard deviation, from the differences between neighbours.
};

/// The values of one channel that count. Padding is moved to within them.
struct Extent {
  double low = 0;
  double high = 0;
};

/// Finds the unit of a whole guide, and then converts any box of it. It refers to the caller's memory.
class GuideReader {
 public:
  /// Constant channels, such as an opaque alpha, are dropped, and many are reduced to their principal four.
  /// The view may be one that is not given.
  GuideReader(Job& job, const ImageView& color, int slices);

  [[nodiscard]] const ImageView& view() const { return view_; }
  /// A reader of a rectangle of an image, in the unit of the whole.
  [[nodiscard]] GuideReader part(const GridBox& box) const;
  [[nodiscard]] Guide read(const GridBox& box) const;

 private:
  ImageView view_;
  PointGrid grid_;
  std::vector<Extent> extents_;
  std::vector<std::vector<double>> directions_;  ///< What each channel adds to each of the guide's.
  double noise_ = 0;
};

}  // namespace mendfield::labels
