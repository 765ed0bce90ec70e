#include "camera/geometry.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "camera/intrinsics.h"
#include "camera/lens.h"
#include "compute/parallel.h"
#include "core/elements.h"

namespace mendfield::camera {
namespace {

using Vector3 = std::array<float, 3>;

void require_cloud_options(const ImageView& depth, const Intrinsics& camera, const CloudOptions& options) {
  require_plane_like("the depth map", depth, "itself", depth.height, depth.width);
  if (options.stddev.given())
    require_plane_like("stddev", options.stddev, "the depth map", depth.height, depth.width);
  require(std::isfinite(options.scale) && options.scale > 0, "the cloud's scale is {}, and must be positive",
          options.scale);
  require(!options.max_stddev || (options.stddev.given() && *options.max_stddev >= 0),
          "max_stddev must not be negative, and needs the standard deviation");
  require(options.kind != DepthKind::height, "kind is height, and no camera sees heights");
  require(options.kind == DepthKind::depth || options.baseline.value_or(camera.baseline) > 0,
          "a cloud from disparity needs the cameras' positive baseline (--baseline)");
  require(options.max_step >= 0, "max_step is {}, and must not be negative", options.max_step);
}

/// The pixels [first, last] of a row or column, within two of `centre`, that are joined to it.
template <class JoinsNext>
std::pair<int, int> joined_run(int centre, const JoinsNext& joins_next) {
  constexpr int kReach = 2;  // Depth in whole millimetres is too coarse for the nearest neighbours alone.
  int first = centre;
  int last = centre;
  while (first > std::max(0, centre - kReach) && joins_next(first - 1)) --first;
  while (last < centre + kReach && joins_next(last)) ++last;
  return {first, last};
}

}  // namespace

Geometry::Geometry(const ImageView& depth, const Intrinsics& intrinsics, const CloudOptions& options)
    : max_step_(options.max_step) {
  require_cloud_options(depth, intrinsics, options);
  const ImageView& source = options.source.given() ? options.source : depth;
  stated = with_stated_size(intrinsics, depth, source);
  const Intrinsics camera = stated.resized(depth.height, depth.width);
  focal_length_ = std::min(camera.fx, camera.fy);
  const Lens lens(camera);
  const bool is_disparity = options.kind == DepthKind::disparity;
  const Intrinsics matcher = stated.resized(source.height, source.width);
  const double focal_baseline = matcher.fx * options.baseline.value_or(stated.baseline);
  const double offset = is_disparity ? matcher.doffs : 0;

  points.assign(depth.height, depth.width, 3, NAN);
  if (options.stddev.given()) stddev = read_channel<float>(options.stddev);
  std::vector<float> values(depth.width);
  std::vector<float> right(depth.width);
  std::vector<float> down(depth.width);
  for (int y = 0; y < depth.height; ++y) {
    read_depths(depth, y, values.data());
    std::iota(right.begin(), right.end(), 0.0F);
    std::ranges::fill(down, static_cast<float>(y));
    lens.unproject(right, down);
    for (int x = 0; x < depth.width; ++x) {
      const double value = values[x] + offset;
      if (!(value > 0) || std::isnan(right[x]) || (options.max_stddev && stddev(y, x) > *options.max_stddev))
        continue;
      const double z = options.scale * (is_disparity ? focal_baseline / value : value);
      points(y, x, 0) = static_cast<float>(right[x] * z);
      points(y, x, 1) = static_cast<float>(down[x] * z);
      points(y, x, 2) = static_cast<float>(z);
      // |dz / dvalue| = z / value, for depth and for disparity.
      if (!stddev.empty()) stddev(y, x) *= static_cast<float>(z / value);
    }
  }
}

bool Geometry::has_point(int y, int x) const { return !std::isnan(points(y, x, 2)); }

Surfaces Geometry::surfaces() const {
  Surfaces found;
  found.find(read_channel<float>(points, 2), focal_length_, max_step_);
  return found;
}

Image<float> Geometry::normals() const {
  const Surfaces joined = surfaces();
  const auto along_row = [&](int y, int x) {
    return joined_run(x, [&](int at) { return joined.joins_right(y, at); });
  };
  const auto along_column = [&](int y, int x) {
    return joined_run(y, [&](int at) { return joined.joins_down(at, x); });
  };
  Image<float> result(points.height(), points.width(), 3, NAN);
  parallel_rows(points.height(), points.width(), [&](int y) {
    for (int x = 0; x < points.width(); ++x) {
      if (!has_point(y, x)) continue;
      // Each tangent is the sum of the chords through the joined pixels across it.
      Vector3 right{};
      Vector3 down{};
      const auto add_chord = [&](Vector3& sum, const float* from, const float* to) {
        for (int axis = 0; axis < 3; ++axis) sum[axis] += (to[axis] - from[axis]) / points(y, x, 2);
      };
      for (auto [row, end] = along_column(y, x); row <= end; ++row) {
        const auto [first, last] = along_row(row, x);
        add_chord(right, &points(row, first), &points(row, last));
      }
      for (auto [column, end] = along_row(y, x); column <= end; ++column) {
        const auto [first, last] = along_column(y, column);
        add_chord(down, &points(first, column), &points(last, column));
      }
      Vector3 normal = {down[1] * right[2] - down[2] * right[1], down[2] * right[0] - down[0] * right[2],
                        down[0] * right[1] - down[1] * right[0]};
      if (normal == Vector3{}) normal = {-points(y, x, 0), -points(y, x, 1), -points(y, x, 2)};
      const float length = std::hypot(normal[0], normal[1], normal[2]);
      for (int axis = 0; axis < 3; ++axis) result(y, x, axis) = normal[axis] / length;
    }
  });
  return result;
}

std::vector<std::array<std::int32_t, 3>> Geometry::triangles() const {
  const Surfaces joined = surfaces();
  Image<std::int32_t> vertex(points.height(), points.width());
  std::int32_t count = 0;
  for (int y = 0; y < points.height(); ++y) {
    for (int x = 0; x < points.width(); ++x) vertex(y, x) = has_point(y, x) ? count++ : -1;
  }
  std::vector<std::array<std::int32_t, 3>> result;
  for (int y = 0; y + 1 < points.height(); ++y) {
    for (int x = 0; x + 1 < points.width(); ++x) {
      // Anticlockwise from the top left; side i leads from corner i to the next.
      const std::array corners = {vertex(y, x), vertex(y + 1, x), vertex(y + 1, x + 1), vertex(y, x + 1)};
      const std::array sides = {joined.joins_down(y, x), joined.joins_right(y + 1, x),
                                joined.joins_down(y, x + 1), joined.joins_right(y, x)};
      const bool is_whole = sides == std::array{true, true, true, true};
      for (int i = 0; i < 4; i += is_whole ? 2 : 1) {
        if (!sides[i] || !sides[(i + 1) % 4]) continue;
        result.push_back({corners[i], corners[(i + 1) % 4], corners[(i + 2) % 4]});
        if (!is_whole) break;
      }
    }
  }
  return result;
}

}  // namespace mendfield::camera

namespace mendfield {

Image<float> points_of(const ImageView& depth, const Intrinsics& intrinsics, const CloudOptions& options) {
  return camera::Geometry(depth, intrinsics, options).points;
}

Image<float> normals_of(const ImageView& depth, const Intrinsics& intrinsics, const CloudOptions& options) {
  return camera::Geometry(depth, intrinsics, options).normals();
}

Mesh mesh_of(const ImageView& depth, const Intrinsics& intrinsics, const CloudOptions& options) {
  const camera::Geometry geometry(depth, intrinsics, options);
  Mesh mesh{{}, geometry.triangles()};
  const Image<float>& points = geometry.points;
  for (int y = 0; y < depth.height; ++y) {
    for (int x = 0; x < depth.width; ++x) {
      if (geometry.has_point(y, x))
        mesh.vertices.push_back({points(y, x, 0), points(y, x, 1), points(y, x, 2)});
    }
  }
  return mesh;
}

}  // namespace mendfield
