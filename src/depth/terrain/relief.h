// Heights without their datum and unit, so that neither can change a result.
#pragma once

#include "compute/pixels.h"

namespace mendfield::depth::terrain {

/// height = datum + rise . (pixel - centre) + unit relief, where the relief's mean square is 1.
class ReliefScale {
 public:
  /// `heights` has NaN in its voids, and at least one measurement.
  explicit ReliefScale(Pixels<const float> heights);

  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] float relief(double y, double x, float height) const {
    return unit_ > 0 ? static_cast<float>((height - base(y, x)) / unit_) : 0;
  }
  [[nodiscard]] float height(double y, double x, float relief) const {
    return static_cast<float>(base(y, x) + unit_ * relief);
  }

 private:
  [[nodiscard]] double base(double y, double x) const {
    return datum_ + rise_y_ * (y - centre_y_) + rise_x_ * (x - centre_x_);
  }

  double datum_ = 0, centre_y_ = 0, centre_x_ = 0, rise_y_ = 0, rise_x_ = 0, unit_ = 0;
};

struct Relief {
  Relief(Pixels<const float> heights, const ReliefScale& scale);

  [[nodiscard]] Offset size() const { return {values.height(), values.width()}; }
  [[nodiscard]] bool is_measured(int y, int x) const { return nearest(y, x) == 0; }

  Image<float> values;   ///< In voids, the mean of the measurements around.
  Image<float> nearest;  ///< The distance to a measurement, in pixels.
  /// The harmonic mean of that distance over the four quadrants. It is a void's radius at its centre, and
  /// twice the distance near its rim.
  Image<float> span;
};

}  // namespace mendfield::depth::terrain
