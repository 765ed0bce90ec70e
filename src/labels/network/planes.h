// Images of one channel, at sizes that differ by factors of two.
#pragma once

#include <algorithm>
#include <utility>

#include "compute/offset.h"
#include "mendfield/image.h"

namespace mendfield::labels {

using Plane = Image<float>;

template <class T>
Offset size_of(const Image<T>& image) {
  return {image.height(), image.width()};
}

/// Of a size, or of a tile's end: an odd one is rounded up.
inline Offset half_of(Offset size) { return {(size.y + 1) / 2, (size.x + 1) / 2}; }

/// `change(value)` at each pixel.
template <class Change>
Plane mapped(Plane plane, const Change& change) {
  for (float& value : plane.elements()) value = change(value);
  return plane;
}

Plane cropped(const Plane& plane, Offset corner, Offset size);
/// The means of 2 x 2 pixels.
Plane halved(const Plane& plane);
/// By linear interpolation, to a size that halves to the plane's.
Plane doubled(const Plane& plane, Offset size);
/// Each pixel gives this share to each of its neighbours, along one axis and then along the other.
Plane blurred(const Plane& plane, float share = 0.25F);
/// A blur with a standard deviation of about 0.9 x 2^halvings pixels.
Plane smoothed(const Plane& plane, int halvings);

/// A plane that can be read beyond its edges, in blocks of kBlock pixels.
class PaddedPlane {
 public:
  static constexpr int kPadding = 28;
  static constexpr int kBlock = 16;
  enum class Outside { zero, nearest };

  PaddedPlane() = default;
  PaddedPlane(const Plane& plane, Outside outside);

  [[nodiscard]] const float* at(Offset pixel) const {
    return &values_(pixel.y + kPadding, pixel.x + kPadding);
  }
  [[nodiscard]] std::ptrdiff_t pitch() const { return values_.width(); }

 private:
  Plane values_;
};

}  // namespace mendfield::labels
