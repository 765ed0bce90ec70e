// Draws a depth map into another camera's view. Each square of four joined pixels is drawn as a plane over
// its bounding box. Squares share their corners, so no crack can open between them. A pixel on an outline
// also covers its own footprint, so that a surface keeps its full size and ends there.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <string>

#include "camera/intrinsics.h"
#include "camera/lens.h"
#include "camera/squares.h"
#include "camera/surfaces.h"
#include "camera/target_view.h"
#include "compute/aligned.h"
#include "compute/parallel.h"
#include "compute/vectorise.h"
#include "core/check.h"
#include "mendfield/cloud.h"

namespace mendfield::camera {
namespace {

constexpr int kBandRows = 24;

/// The first whole number at or past a coordinate, within [0, limit].
int first_pixel_from(float coordinate, int limit) {
  return static_cast<int>(clamped(std::ceil(coordinate - kRoundingSlack), 0, static_cast<float>(limit)));
}

/// Where points land in the target's view, and their depths there.
struct Places {
  void assign(int height, int width) {
    if (x.height() == height && x.width() == width) return;
    for (Image<float>* plane : {&x, &y, &z}) plane->assign(height, width);
  }

  [[nodiscard]] PointRow row(int index) const { return {x.row(index), y.row(index), z.row(index)}; }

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
    for (int row = 1; row < last_; ++row) {
      draw_squares(centres_.row(row), centres_.row(row + 1), &whole_(row, 1), depth_.width - 1,
                   {z_buffer_.row(0), top_, target_.height, target_.width});
    }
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
    centres_.assign(depths_.height(), width + kMaxLanes);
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
    if (whole_.empty()) whole_.assign(kBandRows + 2, width + kMaxLanes);
    for (int row = 0; row <= last_; ++row) surfaces_.mark_whole_squares(row, whole_.row(row) + 1);
    outline_.clear();
    marks_.resize(width);
    for (int row = 1; row <= last_; ++row) {
      const std::int32_t* above = whole_.row(row - 1);
      const std::int32_t* below = whole_.row(row);
      const float* x = centres_.x.row(row);
      char* marks = marks_.data();
      MENDFIELD_INDEPENDENT
      for (int column = 0; column < width; ++column) {
        const int is_inside = above[column] & above[column + 1] & below[column] & below[column + 1];
        marks[column] = static_cast<char>(static_cast<int>(!std::isnan(x[column])) & ~is_inside);
      }
      for (auto at = marks_.find(1); at != std::string::npos; at = marks_.find(1, at + 1))
        outline_.push_back({row, static_cast<int>(at)});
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
      const int end_line = first_pixel_from(bottom, target_.height);
      const int end = first_pixel_from(right, target_.width);
      for (int line = first_pixel_from(top, target_.height); line < end_line; ++line) {
        float* out = z_buffer_.row(line - top_);
        for (int at = first_pixel_from(left, target_.width); at < end; ++at)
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
  std::string marks_;  ///< A string, for its fast search.
  std::vector<Pixel> outline_;
  Places corners_;
  Image<float> extremes_;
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
    with_wide_vectors([&] { band.draw(index * kBandRows); });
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
