// One call's depth map, photo and options, checked and brought to a common form.
#pragma once

#include "compute/buffer.h"
#include "compute/job.h"
#include "core/photo.h"
#include "depth/level_scale.h"
#include "depth/registration.h"
#include "linear/measurements.h"

namespace mendfield::depth {

/// Measurements in the input's unit.
struct Readings {
  DepthMap map;
  /// Empty if they are exact. Otherwise each one's standard deviation.
  Image<float> noise;

  /// As measurements of an image of this size. Returns the scale of their levels.
  LevelScale to_levels(const ValueRange& range, linear::Offset size, const DepthOptions& options,
                       linear::Measurements& out) const;
};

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

  Readings readings;
  ValueRange range;

 private:
  void choose_size(const DepthOptions& options, Job& job);
  void weigh(const ImageView& confidence, const DepthOptions& options, Job& job);
  void place_points(Image<float>& image, float elsewhere);

  Photo photo_;
  linear::Offset size_;
  Image<float> scratch_;
  PhotoResizer resizer_;
};

}  // namespace mendfield::depth
