#include "depth/rig/warp.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "compute/scratch.h"
#include "core/photo.h"
#include "depth/depth_map.h"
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

}  // namespace

Image<float> warped(const Image<float>& image, const camera::Reprojection& reproject,
                    const Image<float>& depth) {
  const std::size_t width = depth.width();
  Image<float> result(depth.height(), depth.width(), image.channels());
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
      if (!std::isnan(x[column] + y[column]))
        sample_linearly(image, y[column], x[column], &result(row, column));
    }
  });
  return result;
}

Image<float> photo_in_sensor_view(const ImageView& color, const Image<float>& measured,
                                  const camera::Reprojection& to_photo, int height, int width) {
  // An outline belongs to the nearer surface, so the photo's edge lands right only if all pixels near it move
  // as that surface does. The seam that this leaves is a sensor's pixel away, where the depth is in no doubt.
  Image<float> whole = measured;
  fill_nearest(whole);
  const Image<float> depth =
      resampled(nearest_around(whole), linear::AxisMap::interpolating(measured.height(), height, 1, false),
                linear::AxisMap::interpolating(measured.width(), width, 1, false));
  return warped(rgb_levels(Photo("color", color)), to_photo, depth);
}

}  // namespace mendfield::depth
