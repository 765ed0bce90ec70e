#include "camera/surfaces.h"

#include <cmath>

#include "compute/vectorise.h"
#include "core/elements.h"

namespace mendfield::camera {
namespace {

/// Whether each of `count` inverse depths is joined to the one `stride` further on.
void join(const float* inverse, std::ptrdiff_t stride, int count, float max_step, float edge_on,
          std::int32_t* joined) {
  MENDFIELD_INDEPENDENT
  for (int i = 0; i < count; ++i) {
    const float here = inverse[i];
    const float next = inverse[i + stride];
    const float step = next - here;
    const float before = here - inverse[i - stride];
    const float after = inverse[i + 2 * stride] - next;
    // A step that is unknown is NaN, and then counts as level.
    const float least = lesser(before, lesser(after, 0));
    const float most = greater(before, greater(after, 0));
    const float farther = lesser(here, next);
    joined[i] = static_cast<int>(greater(least - step, step - most) <= max_step * farther) &
                static_cast<int>(std::abs(step) <= edge_on * farther);
  }
}

}  // namespace

void read_depths(const ImageView& depth, int y, float* out) {
  const float limit = depth.type == ElementType::uint16 ? 65535 : INFINITY;
  read_row(depth, y, 0, out);
  for (int x = 0; x < depth.width; ++x) out[x] = lesser(out[x], limit - out[x]) > 0 ? out[x] : NAN;
}

void Surfaces::find(const Image<float>& depth, double focal_length, double max_step) {
  constexpr double kSteepestSlope = 30;  // tan(88 degrees)
  const int height = depth.height();
  const int width = depth.width();
  if (right_.height() != height || right_.width() != width) {
    inverse_.assign(height + 3, width + 3, 1, NAN);
    right_.assign(height, width);
    down_.assign(height, width);
  }
  const float edge_on = greater(max_step, kSteepestSlope / focal_length);
  with_wide_vectors([&] {
    for (int y = 0; y < height; ++y) {
      const float* in = depth.row(y);
      float* out = &inverse_(y + 1, 1);
      for (int x = 0; x < width; ++x) out[x] = 1 / in[x];
    }
    for (int y = 0; y < height; ++y) {
      join(&inverse_(y + 1, 1), 1, width, max_step, edge_on, right_.row(y));
      join(&inverse_(y + 1, 1), inverse_.width(), width, max_step, edge_on, down_.row(y));
    }
  });
}

void Surfaces::mark_whole_squares(int y, std::int32_t* whole) const {
  const std::int32_t* top = right_.row(y);
  const std::int32_t* bottom = right_.row(y + 1);
  const std::int32_t* sides = down_.row(y);
  const int squares = right_.width() - 1;
  MENDFIELD_INDEPENDENT
  for (int x = 0; x < squares; ++x) whole[x] = top[x] & bottom[x] & sides[x] & sides[x + 1];
}

}  // namespace mendfield::camera
