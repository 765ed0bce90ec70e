// One call's depth map, photo and options, checked and brought to a common form.
#pragma once

#include "compute/buffer.h"
#include "compute/job.h"
#include "core/photo.h"
#include "depth/readings.h"
#include "depth/registration.h"

namespace mendfield::depth {

class Frame {
 public:
  void read(const ImageView& depth, const ImageView& color, const ImageView& confidence,
            const DepthOptions& options, Job& job);

  /// The result's.
  [[nodiscard]] linear::Offset size() const { return size_; }
  /// Samples of single pixels are placed on the result's grid, so they do not count as coarse.
  [[nodiscard]] bool is_coarse() const { return values().height() != size_.y || values().width() != size_.x; }
  [[nodiscard]] const Image<float>& values() const { return readings.map.values; }
  /// The reading that covers a pixel of the result.
  [[nodiscard]] linear::Offset covering(int y, int x) const;

  /// The photo at this size, if there is one. It stands until the next call.
  Photo photo_at(linear::Offset size);

  /// The depth map's own size.
  Offset given_size;
  Readings readings;
  ValueRange range;

 private:
  void choose_size(const DepthOptions& options, Job& job);
  void drop_photo_if_masked(Job& job);
  void weigh(const ImageView& confidence, const DepthOptions& options, Job& job);
  void place_points(Image<float>& image, float elsewhere);

  Photo photo_;
  linear::Offset size_;
  Image<float> scratch_;
  PhotoResizer resizer_;
};

}  // namespace mendfield::depth
