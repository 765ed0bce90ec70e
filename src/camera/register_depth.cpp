// Draws a depth map into another camera's view. Each square of four joined pixels is drawn as a plane over
// its bounding box. Squares share their corners, so no crack can open between them. A pixel on an outline
// also covers its own footprint, so that a surface keeps its full size and ends there.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "camera/intrinsics.h"
#include "camera/lens.h"
#include "camera/surfaces.h"
#include "camera/target_view.h"
#include "compute/parallel.h"
#include "compute/vectorise.h"
#include "core/check.h"
#include "mendfield/cloud.h"

namespace mendfield::camera {
namespace {

constexpr int kBandRows = 24;

/// The first whole number at or past a coordinate, within [0, limit]. A coordinate that rounding
/// has put just past a whole number counts as that number.
float first_pixel_from(float coordinate, float limit) {
  return limit - static_cast<float>(static_cast<int>(clamped(limit - coordinate + 1e-3F, 0, limit)));
}

/// Points in the target view, as three rows or planes.
struct Places {
  void assign(int height, int width) {
    if (x.height() == height && x.width() == width) return;
    for (Image<float>* plane : {&x, &y, &z}) plane->assign(height, width);
  }

  Image<float> x, y, z;
};

/// A few rows of the depth map. They are drawn into a z-buffer of their own, which stays in the cache.
class Band {
 public:
  Band(const ImageView& depth, const Intrinsics& source, const Intrinsics& target,
       const Reprojection& reproject)
      : depth_(depth), source_(source), target_(target), reproject_(reproject) {}

  /// The squares below rows [first, first + kBandRows).
  void draw(int first) {
    read(first);
    find_outline(first);
    clear_z_buffer();
    for (int row = 1; row < last_; ++row) draw_squares(row);
    draw_outline();
  }

  void merge_into(Image<float>& z_buffer) const {
    float* out = z_buffer.row(top_);
    const std::span<const float> own = z_buffer_.elements();
    for (std::size_t i = 0; i < own.size(); ++i) out[i] = lesser(own[i], out[i]);
  }

 private:
  struct Pixel {
    int row, column;
  };

  /// Rows 1 to `last_` are the band's. One more on each side tells what is joined.
  void read(int first) {
    const int width = depth_.width;
    last_ = std::min(kBandRows + 1, depth_.height - first);
    if (depths_.empty()) depths_.assign(kBandRows + 3, width);
    for (int row = 0; row < depths_.height(); ++row) {
      const int y = first + row - 1;
      if (y >= 0 && y < depth_.height) {
        read_depths(depth_, y, depths_.row(row));
      } else {
        std::fill_n(depths_.row(row), width, NAN);
      }
    }
    surfaces_.find(depths_, std::min(source_.fx, source_.fy), CloudOptions().max_step);
    centres_.assign(depths_.height(), width);
    for (int row = 1; row <= last_; ++row) {
      const std::span x(centres_.x.row(row), width);
      const std::span y(centres_.y.row(row), width);
      const std::span z(centres_.z.row(row), width);
      for (int column = 0; column < width; ++column) x[column] = static_cast<float>(column);
      std::ranges::fill(y, static_cast<float>(first + row - 1));
      std::copy_n(depths_.row(row), width, z.begin());
      reproject_(x, y, z);
    }
  }

  /// Lists the known pixels that touch a square which is not whole, and projects their four corners.
  void find_outline(int first) {
    const int width = depth_.width;
    if (whole_.empty()) whole_.assign(kBandRows + 2, width + 1);
    for (int row = 0; row <= last_; ++row) surfaces_.mark_whole_squares(row, whole_.row(row) + 1);
    outline_.clear();
    for (int row = 1; row <= last_; ++row) {
      const std::int32_t* above = whole_.row(row - 1);
      const std::int32_t* below = whole_.row(row);
      const float* x = centres_.x.row(row);
      for (int column = 0; column < width; ++column) {
        if ((above[column] & above[column + 1] & below[column] & below[column + 1]) == 0 &&
            !std::isnan(x[column]))
          outline_.push_back({row, column});
      }
    }
    corners_.assign(static_cast<int>(outline_.size()), 4);
    for (int i = 0; i < std::ssize(outline_); ++i) {
      const auto [row, column] = outline_[i];
      for (int corner = 0; corner < 4; ++corner) {
        corners_.x(i, corner) = static_cast<float>(column + (corner & 1)) - 0.5F;
        corners_.y(i, corner) = static_cast<float>(first + row - 1 + (corner >> 1)) - 0.5F;
        corners_.z(i, corner) = depths_(row, column);
      }
    }
    reproject_(corners_.x.elements(), corners_.y.elements(), corners_.z.elements());
  }

  /// Makes the z-buffer span the target's rows that anything may land on.
  void clear_z_buffer() {
    const int width = depth_.width;
    extremes_.assign(2, width, 1, INFINITY);
    float* least = extremes_.row(0);
    float* negated_most = extremes_.row(1);
    for (int row = 1; row <= last_; ++row) {
      const float* y = centres_.y.row(row);
      MENDFIELD_INDEPENDENT
      for (int column = 0; column < width; ++column) {
        least[column] = lesser(y[column], least[column]);
        negated_most[column] = lesser(-y[column], negated_most[column]);
      }
    }
    float low = *std::min_element(least, least + width);
    float high = -*std::min_element(negated_most, negated_most + width);
    for (const float y : corners_.y.elements()) {
      low = lesser(y, low);
      high = greater(y, high);
    }
    const auto height = static_cast<float>(target_.height);
    top_ = static_cast<int>(clamped(low - 1, 0, height));
    z_buffer_.assign(static_cast<int>(clamped(high + 2, top_, height)) - top_, target_.width, 1, INFINITY);
  }

  void draw_squares(int row) {
    const int count = depth_.width - 1;
    boxes_.resize(4 * count);
    planes_.resize(5 * count);
    int* const lefts = boxes_.data();
    int* const tops = lefts + count;
    int* const widths = tops + count;
    int* const heights = widths + count;
    float* const starts = planes_.data();
    float* const across = starts + count;
    float* const down = across + count;
    float* const nearest = down + count;
    float* const farthest = nearest + count;

    const float *x0 = centres_.x.row(row), *x1 = centres_.x.row(row + 1);
    const float *y0 = centres_.y.row(row), *y1 = centres_.y.row(row + 1);
    const float *z0 = centres_.z.row(row), *z1 = centres_.z.row(row + 1);
    const std::int32_t* whole = whole_.row(row) + 1;
    const auto width = static_cast<float>(target_.width);
    const auto height = static_cast<float>(target_.height);
    MENDFIELD_INDEPENDENT
    for (int i = 0; i < count; ++i) {
      const auto least = [i](const float* a, const float* b) {
        return lesser(lesser(a[i], a[i + 1]), lesser(b[i], b[i + 1]));
      };
      const auto most = [i](const float* a, const float* b) {
        return greater(greater(a[i], a[i + 1]), greater(b[i], b[i + 1]));
      };
      // The changes along the square's two diagonals give the plane's slopes.
      const float ax = x1[i + 1] - x0[i], ay = y1[i + 1] - y0[i], az = z1[i + 1] - z0[i];
      const float bx = x1[i] - x0[i + 1], by = y1[i] - y0[i + 1], bz = z1[i] - z0[i + 1];
      const float area = ax * by - ay * bx;
      const float inverse_area = 1 / area;
      const float left = first_pixel_from(least(x0, x1), width);
      const float top = first_pixel_from(least(y0, y1), height);
      const int is_drawn = whole[i] & static_cast<int>(area == area);
      lefts[i] = static_cast<int>(left);
      tops[i] = static_cast<int>(top);
      widths[i] = static_cast<int>(first_pixel_from(most(x0, x1), width) - left);
      heights[i] = static_cast<int>(first_pixel_from(most(y0, y1), height) - top) & -is_drawn &
                   -static_cast<int>(widths[i] > 0);
      across[i] = (az * by - ay * bz) * inverse_area;
      down[i] = (ax * bz - az * bx) * inverse_area;
      starts[i] = z0[i] + across[i] * (left - x0[i]) + down[i] * (top - y0[i]);
      nearest[i] = least(z0, z1);
      farthest[i] = most(z0, z1);
    }
    for (int i = 0; i < count; ++i) {
      float start = starts[i];
      for (int line = 0; line < heights[i]; ++line, start += down[i]) {
        float* out = &z_buffer_(tops[i] - top_ + line, lefts[i]);
        float z = start;
        for (const float* end = out + widths[i]; out != end; ++out, z += across[i])
          *out = lesser(clamped(z, nearest[i], farthest[i]), *out);
      }
    }
  }

  void draw_outline() {
    for (int i = 0; i < std::ssize(outline_); ++i) {
      const auto [row, column] = outline_[i];
      const float x = centres_.x(row, column);
      const float y = centres_.y(row, column);
      float left = x, right = x, top = y, bottom = y;
      const auto include = [&](float other_x, float other_y) {
        left = lesser(other_x, left);
        right = greater(other_x, right);
        top = lesser(other_y, top);
        bottom = greater(other_y, bottom);
      };
      const auto reach = [&](bool is_joined, int other_row, int other_column) {
        if (is_joined && other_row >= 1 && other_row <= last_)
          include((x + centres_.x(other_row, other_column)) / 2,
                  (y + centres_.y(other_row, other_column)) / 2);
        return static_cast<int>(is_joined);
      };
      for (int corner = 0; corner < 4; ++corner) include(corners_.x(i, corner), corners_.y(i, corner));
      const int beside = reach(column > 0 && surfaces_.joins_right(row, column - 1), row, column - 1) +
                         reach(surfaces_.joins_right(row, column), row, column + 1);
      const int over = reach(surfaces_.joins_down(row - 1, column), row - 1, column) +
                       reach(surfaces_.joins_down(row, column), row + 1, column);
      if (beside == 0 || over == 0) {  // A thin thing must not fall between the pixels of a coarser view.
        include(x - 0.5F, y - 0.5F);
        include(x + 0.5F, y + 0.5F);
      }
      const auto pixel = [](float place, int limit) {
        return static_cast<int>(first_pixel_from(place, limit));
      };
      for (int line = pixel(top, target_.height); line < pixel(bottom, target_.height); ++line) {
        float* out = z_buffer_.row(line - top_);
        for (int at = pixel(left, target_.width); at < pixel(right, target_.width); ++at)
          out[at] = lesser(centres_.z(row, column), out[at]);
      }
    }
  }

  const ImageView& depth_;
  const Intrinsics& source_;
  const Intrinsics& target_;
  const Reprojection& reproject_;
  int last_ = 0;
  Image<float> depths_;
  Surfaces surfaces_;
  Image<std::int32_t> whole_;  ///< Of the square below and left of each pixel.
  Places centres_;
  std::vector<Pixel> outline_;
  Places corners_;
  Image<float> extremes_;
  std::vector<int> boxes_;
  std::vector<float> planes_;
  int top_ = 0;  ///< The target's row that the z-buffer starts at.
  Image<float> z_buffer_;
};

void draw_depth_map(const ImageView& depth, const Intrinsics& source, const Intrinsics& target,
                    const Pose& pose, Image<float>& z_buffer) {
  const Reprojection reproject(source, target, pose);
  std::vector<Band> bands(thread_count(), Band(depth, source, target, reproject));
  std::mutex merging;
  parallel_for((depth.height + kBandRows - 1) / kBandRows, [&](int index) {
    Band& band = bands[thread_index()];
    band.draw(index * kBandRows);
    const std::scoped_lock lock(merging);
    band.merge_into(z_buffer);
  });
}

}  // namespace
}  // namespace mendfield::camera

namespace mendfield {

Image<float> register_depth(const ImageView& depth, const Intrinsics& depth_camera,
                            const Intrinsics& color_camera, const Pose& pose,
                            const RegistrationOptions& options) {
  require_plane_like("depth", depth, "itself", depth.height, depth.width);
  const Intrinsics source = camera::of_size("the depth camera", depth_camera, depth.height, depth.width);
  return camera::draw_target_view(color_camera, pose, options, 0.001,
                                  [&](const Intrinsics& target, const Pose& motion, Image<float>& z_buffer) {
                                    camera::draw_depth_map(depth, source, target, motion, z_buffer);
                                  });
}

}  // namespace mendfield
