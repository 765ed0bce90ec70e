#include "labels/network/planes.h"

#include <vector>

#include "compute/parallel.h"

namespace mendfield::labels {
namespace {

/// Calls `make_row(y, line)` for each row. `line` is working memory, with room for one value past each end.
template <class MakeRow>
void for_rows_with_line(int height, int width, const MakeRow& make_row) {
  constexpr int kPixelsPerTask = 1 << 15;
  parallel_ranges(height, kPixelsPerTask / width + 1, [&](std::int64_t begin, std::int64_t end) {
    std::vector<float> line(width + 2);
    for (auto y = static_cast<int>(begin); y < end; ++y) make_row(y, line.data() + 1);
  });
}

void repeat_ends(float* line, int width) {
  line[-1] = line[0];
  line[width] = line[width - 1];
}

const float* nearest_row(const Plane& plane, int y) {
  return plane.row(std::clamp(y, 0, plane.height() - 1));
}

}  // namespace

Plane cropped(const Plane& plane, Offset corner, Offset size) {
  Plane part(size.y, size.x);
  for (int y = 0; y < size.y; ++y) std::copy_n(&plane(corner.y + y, corner.x), size.x, part.row(y));
  return part;
}

Plane halved(const Plane& plane) {
  const Offset size = half_of(size_of(plane));
  const int width = plane.width();
  Plane half(size.y, size.x);
  for_rows_with_line(size.y, width, [&](int y, float* line) {
    const float* upper = plane.row(2 * y);
    const float* lower = nearest_row(plane, 2 * y + 1);
    for (int x = 0; x < width; ++x) line[x] = upper[x] + lower[x];
    repeat_ends(line, width);
    float* out = half.row(y);
    for (std::ptrdiff_t x = 0; x < size.x; ++x) out[x] = (line[2 * x] + line[2 * x + 1]) / 4;
  });
  return half;
}

Plane doubled(const Plane& plane, Offset size) {
  const int width = plane.width();
  Plane twice(size.y, size.x);
  for_rows_with_line(size.y, width, [&](int y, float* line) {
    const float* near = plane.row(y / 2);
    const float* far = nearest_row(plane, y / 2 + (y % 2 == 0 ? -1 : 1));
    for (int x = 0; x < width; ++x) line[x] = 0.75F * near[x] + 0.25F * far[x];
    repeat_ends(line, width);
    float* out = twice.row(y);
    for (std::ptrdiff_t x = 0; x < size.x / 2; ++x) {
      out[2 * x] = 0.75F * line[x] + 0.25F * line[x - 1];
      out[2 * x + 1] = 0.75F * line[x] + 0.25F * line[x + 1];
    }
    if (size.x % 2 == 1) out[size.x - 1] = 0.75F * line[width - 1] + 0.25F * line[width - 2];
  });
  return twice;
}

Plane blurred(const Plane& plane, float share) {
  const int width = plane.width();
  Plane result(plane.height(), width);
  for_rows_with_line(plane.height(), width, [&, kept = 1 - 2 * share, share](int y, float* line) {
    const float* above = nearest_row(plane, y - 1);
    const float* own = plane.row(y);
    const float* below = nearest_row(plane, y + 1);
    for (int x = 0; x < width; ++x) line[x] = kept * own[x] + share * (above[x] + below[x]);
    repeat_ends(line, width);
    float* out = result.row(y);
    for (int x = 0; x < width; ++x) out[x] = kept * line[x] + share * (line[x - 1] + line[x + 1]);
  });
  return result;
}

Plane smoothed(const Plane& plane, int halvings) {
  return halvings == 0 ? blurred(plane) : doubled(smoothed(halved(plane), halvings - 1), size_of(plane));
}

PaddedPlane::PaddedPlane(const Plane& plane, Outside outside)
    : values_(plane.height() + 2 * kPadding, plane.width() + 2 * kPadding + kBlock) {
  const int width = plane.width();
  const int beyond = outside == Outside::nearest ? kPadding : 0;
  for (int y = -beyond; y < plane.height() + beyond; ++y) {
    const float* row = nearest_row(plane, y);
    float* out = &values_(y + kPadding, kPadding);
    std::fill_n(out - beyond, beyond, row[0]);
    std::fill_n(std::copy_n(row, width, out), beyond, row[width - 1]);
  }
}

}  // namespace mendfield::labels
