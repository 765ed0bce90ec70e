#include "depth/rig/warp.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "compute/scratch.h"
#include "core/photo.h"
#include "linear/axis_map.h"

namespace mendfield::depth {
namespace {

void sample_linearly(const Image<float>& image, float y, float x, float* out) {
  y = std::clamp(y, 0.0F, static_cast<float>(image.height() - 1));
  x = std::clamp(x, 0.0F, static_cast<float>(image.width() - 1));
  const int top = static_cast<int>(y);
  const int left = static_cast<int>(x);
  const float down = y - static_cast<float>(top);
  const float across = x - static_cast<float>(left);
  const float* upper = &image(top, left);
  const float* lower = &image(down > 0 ? top + 1 : top, left);
  const int next = across > 0 ? image.channels() : 0;
  for (int c = 0; c < image.channels(); ++c) {
    const float above = upper[c] + across * (upper[c + next] - upper[c]);
    const float below = lower[c] + across * (lower[c + next] - lower[c]);
    out[c] = above + down * (below - above);
  }
}

Image<float> rgb_levels(const Photo& photo) {
  Image<float> levels(photo.height(), photo.width(), 3);
  Scratch<float> scratch(photo.width());
  parallel_rows(photo.height(), photo.width(), [&](int y) {
    float* row = scratch.mine();
    for (int channel = 0; channel < 3; ++channel) {
      photo.read_row(y, channel, row);
      for (int x = 0; x < levels.width(); ++x) levels(y, x, channel) = row[x];
    }
  });
  return levels;
}

/// The least of each 3 x 3 pixels.
Image<float> nearest_around(const Image<float>& depth) {
  Image<float> nearest = depth;
  parallel_rows(depth.height(), depth.width(), [&](int y) {
    for (int line = std::max(y - 1, 0); line < std::min(y + 2, depth.height()); ++line) {
      for (int x = 0; x < depth.width(); ++x) {
        nearest(y, x) = std::min({nearest(y, x), depth(line, std::max(x - 1, 0)), depth(line, x),
                                  depth(line, std::min(x + 1, depth.width() - 1))});
      }
    }
  });
  return nearest;
}

/// Calls `visit(row, column, y, x)` for each pixel that has a place (y, x). Rows run in parallel.
template <class Visit>
void for_each_place(const Image<float>& depth, const camera::Reprojection& reproject, const Visit& visit) {
  const std::size_t width = depth.width();
  Scratch<float> scratch(3 * width);
  parallel_rows(depth.height(), depth.width(), [&](int row) {
    const std::span x(scratch.mine(), width);
    const std::span y(scratch.mine() + width, width);
    const std::span z(scratch.mine() + 2 * width, width);
    std::iota(x.begin(), x.end(), 0.0F);
    std::ranges::fill(y, static_cast<float>(row));
    std::copy_n(depth.row(row), width, z.begin());
    reproject(x, y, z);
    for (int column = 0; column < depth.width(); ++column) {
      if (!std::isnan(x[column] + y[column])) visit(row, column, y[column], x[column]);
    }
  });
}

/// The start and the length of the range from the first to the last mark, with a margin. Its ends move in
/// large steps, so that the frames of a video share them.
std::pair<int, int> marked_range(const std::vector<bool>& marks) {
  constexpr int kMargin = 4;
  constexpr int kStep = 16;
  const int count = static_cast<int>(marks.size());
  const int first = static_cast<int>(std::find(marks.begin(), marks.end(), true) - marks.begin());
  if (first == count) return {0, count};
  const int end = static_cast<int>(marks.rend() - std::find(marks.rbegin(), marks.rend(), true));
  const int start = std::max(first - kMargin, 0) / kStep * kStep;
  return {start, std::min((end + kMargin + kStep - 1) / kStep * kStep, count) - start};
}

}  // namespace

Image<float> warped(const Image<float>& image, const camera::Reprojection& reproject,
                    const Image<float>& depth) {
  Image<float> result(depth.height(), depth.width(), image.channels());
  for_each_place(depth, reproject, [&](int row, int column, float y, float x) {
    sample_linearly(image, y, x, &result(row, column));
  });
  return result;
}

SensorWindow part_in_photo(const Image<float>& depth, const camera::Reprojection& to_photo, int height,
                           int width) {
  Image<std::uint8_t> lands(depth.height(), depth.width());
  for_each_place(depth, to_photo, [&](int row, int column, float y, float x) {
    lands(row, column) = y > -1 && x > -1 && y < height && x < width ? 1 : 0;
  });
  std::vector<bool> rows(depth.height());
  std::vector<bool> columns(depth.width());
  for (int y = 0; y < depth.height(); ++y) {
    for (int x = 0; x < depth.width(); ++x) {
      if (lands(y, x) != 0) rows[y] = columns[x] = true;
    }
  }
  const auto [top, tall] = marked_range(rows);
  const auto [left, wide] = marked_range(columns);
  return {top, left, tall, wide};
}

Image<float> photo_in_sensor_view(const ImageView& color, const Image<float>& depth,
                                  const camera::Reprojection& to_photo, int height, int width) {
  // An outline belongs to the nearer surface, so the photo's edge lands right only if all pixels near it move
  // as that surface does. The seam that this leaves is a sensor's pixel away, where the depth is in no doubt.
  const Image<float> fine =
      resampled(nearest_around(depth), linear::AxisMap::interpolating(depth.height(), height, 1, false),
                linear::AxisMap::interpolating(depth.width(), width, 1, false));
  return warped(rgb_levels(Photo("color", color)), to_photo, fine);
}

}  // namespace mendfield::depth
