#include "camera/squares.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "camera/squares.cpp"
#include <hwy/foreach_target.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::camera::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;

namespace {

/// One coordinate of a vector of squares.
struct Corners {
  HWY_INLINE Corners(const float* upper, const float* lower)
      : top_left(load(upper)),
        falling(load(lower + 1) - top_left),
        rising(load(lower) - load(upper + 1)),
        least(hn::Min(hn::Min(top_left, load(upper + 1)), hn::Min(load(lower), load(lower + 1)))),
        most(hn::Max(hn::Max(top_left, load(upper + 1)), hn::Max(load(lower), load(lower + 1)))) {}

  Vector top_left;
  Vector falling, rising;  ///< The changes along the two diagonals.
  Vector least, most;
};

/// Depths on their way into the z-buffer. Boxes differ in size, so a loop for each would spend more on wrong
/// branches than on work.
class Fragments {
 public:
  explicit Fragments(float* z_buffer) : z_buffer_(z_buffer) {}

  HWY_INLINE void add(hn::Mask<Floats> wanted, hn::Vec<Ints> offsets, Vector depths) {
    hn::StoreU(hn::Compress(offsets, hn::RebindMask(Ints{}, wanted)), Ints{}, &offsets_[count_]);
    store(hn::Compress(depths, wanted), &depths_[count_]);
    count_ += hn::CountTrue(Floats{}, wanted);
    if (count_ + kLanes > kCapacity) flush();
  }

  void flush() {
    for (std::size_t i = 0; i < count_; ++i)
      z_buffer_[offsets_[i]] = std::min(z_buffer_[offsets_[i]], depths_[i]);
    count_ = 0;
  }

 private:
  static constexpr std::size_t kCapacity = 1024;

  float* z_buffer_;
  std::size_t count_ = 0;
  std::array<std::int32_t, kCapacity> offsets_;
  std::array<float, kCapacity> depths_;
};

HWY_INLINE Vector first_pixel_from(Vector coordinate, int limit) {
  return hn::Min(hn::Max(hn::Ceil(coordinate - splat(kRoundingSlack)), splat(0)), splat(limit));
}

void draw_row(PointRow upper, PointRow lower, const std::int32_t* whole, int count, ZBuffer z_buffer) {
  Fragments fragments(z_buffer.rows);
  for (int i = 0; i < count; i += kLanes) {
    const Corners x(upper.x + i, lower.x + i);
    const Corners y(upper.y + i, lower.y + i);
    const Vector left = first_pixel_from(x.least, z_buffer.image_width);
    const Vector top = first_pixel_from(y.least, z_buffer.image_height);
    const Vector width = first_pixel_from(x.most, z_buffer.image_width) - left;
    const Vector height = first_pixel_from(y.most, z_buffer.image_height) - top;
    const Vector area = x.falling * y.rising - y.falling * x.rising;
    const auto is_whole = hn::RebindMask(Floats{}, hn::LoadU(Ints{}, whole + i) > hn::Zero(Ints{}));
    // The area is NaN if a corner is out of the camera's sight.
    const auto is_drawn = hn::And(hn::And(is_whole, hn::FirstN(Floats{}, count - i)),
                                  hn::And(hn::Abs(area) > splat(1e-12F), hn::Min(width, height) > splat(0)));
    if (hn::AllFalse(Floats{}, is_drawn)) continue;

    const Corners z(upper.z + i, lower.z + i);
    const Vector inverse_area = splat(1) / area;
    const Vector across = (z.falling * y.rising - y.falling * z.rising) * inverse_area;
    const Vector down = (x.falling * z.rising - z.falling * x.rising) * inverse_area;
    const Vector start = z.top_left + across * (left - x.top_left) + down * (top - y.top_left);
    // The box reaches past the square, and the plane with it; but that of a sliver may go anywhere.
    const Vector margin = hn::Min(z.most - z.least, z.least) * splat(0.5F);
    const int stride = z_buffer.image_width;
    const auto first = hn::ConvertTo(Ints{}, hn::IfThenElseZero(is_drawn, top - splat(z_buffer.top))) *
                           hn::Set(Ints{}, stride) +
                       hn::ConvertTo(Ints{}, hn::IfThenElseZero(is_drawn, left));
    auto has_line = is_drawn;
    for (int line = 0; !hn::AllFalse(Floats{}, has_line);
         has_line = hn::And(has_line, height > splat(++line))) {
      auto has_pixel = has_line;
      for (int column = 0; !hn::AllFalse(Floats{}, has_pixel);
           has_pixel = hn::And(has_pixel, width > splat(++column))) {
        const Vector depth = start + down * splat(line) + across * splat(column);
        fragments.add(has_pixel, first + hn::Set(Ints{}, line * stride + column),
                      hn::Min(hn::Max(depth, z.least - margin), z.most + margin));
      }
    }
  }
  fragments.flush();
}

}  // namespace
}  // namespace mendfield::camera::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::camera {

HWY_EXPORT(draw_row);

void draw_squares(PointRow upper, PointRow lower, const std::int32_t* whole, int count, ZBuffer z_buffer) {
  HWY_DYNAMIC_DISPATCH(draw_row)(upper, lower, whole, count, z_buffer);
}

}  // namespace mendfield::camera
#endif
