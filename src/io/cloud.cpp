#include "io/cloud.h"

#include <cmath>

#include "io/picture.h"
#include "io/pixels.h"

namespace mendfield::io {
namespace {

/// How far (cx, cy) is from the image's centre, as a share of its sides: 0.5 is at the border.
double off_centre(const Intrinsics& camera, const ImageView& image) {
  return std::max(std::abs((camera.cx + 0.5) / image.width - 0.5),
                  std::abs((camera.cy + 0.5) / image.height - 0.5));
}

Intrinsics with_size(Intrinsics camera, const ImageView& depth, const ImageView& source) {
  if (camera.width == 0) {
    const ImageView& image = off_centre(camera, source) < off_centre(camera, depth) ? source : depth;
    // Intrinsics for twice or half the size are at 0.5 and 0.25.
    constexpr double kFarthest = 0.24;
    require(off_centre(camera, image) < kFarthest,
            "the principal point ({}, {}) is far from the centre of the {}x{} image; state the size that the "
            "intrinsics refer to (--intrinsics-size)",
            camera.cx, camera.cy, image.width, image.height);
    camera.width = image.width;
    camera.height = image.height;
  }
  require(same_aspect_ratio(camera.height, camera.width, depth.height, depth.width),
          "the intrinsics are for {}x{} pixels, and {}x{} has another aspect ratio", camera.width,
          camera.height, depth.width, depth.height);
  return camera;
}

/// The tangent of the ray through each pixel along one axis, for a camera whose image had `stated` pixels.
std::vector<double> ray_tangents(int pixels, int stated, double focal_length, double centre) {
  std::vector<double> tangents(pixels);
  for (int i = 0; i < pixels; ++i) tangents[i] = ((i + 0.5) * stated / pixels - 0.5 - centre) / focal_length;
  return tangents;
}

void require_cloud_options(const ImageView& depth, const CloudOptions& options) {
  require_plane_like("the depth map", depth, "itself", depth.height, depth.width);
  if (options.stddev.given())
    require_plane_like("stddev", options.stddev, "the depth map", depth.height, depth.width);
  require(std::isfinite(options.scale) && options.scale > 0, "the cloud's scale is {}, and must be positive",
          options.scale);
  require(!options.max_stddev || (options.stddev.given() && *options.max_stddev >= 0),
          "max_stddev must not be negative, and needs the standard deviation");
  require(options.kind == DepthKind::depth || options.baseline.value_or(0) > 0,
          "a cloud from disparity needs the cameras' positive baseline (--baseline)");
}

std::string ply_header(std::int64_t points, const CloudOptions& options) {
  return fmt::format(
      "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
      "property float x\nproperty float y\nproperty float z\n{}{}end_header\n",
      points, options.color.given() ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "",
      options.stddev.given() ? "property float stddev\n" : "");
}

}  // namespace

EncodedCloud encode_cloud(const ImageView& depth, const Intrinsics& intrinsics, const CloudOptions& options) {
  require_intrinsics(intrinsics);
  require_cloud_options(depth, options);
  const ImageView& source = options.source.given() ? options.source : depth;
  const Intrinsics camera = with_size(intrinsics, depth, source);
  const auto right = ray_tangents(depth.width, camera.width, camera.fx, camera.cx);
  const auto down = ray_tangents(depth.height, camera.height, camera.fy, camera.cy);
  const double focal_baseline = camera.fx * source.width / camera.width * options.baseline.value_or(0);
  const Picture colors =
      options.color.given() ? resized(picture_of_photo(options.color), depth.height, depth.width) : Picture{};

  EncodedCloud cloud{{}, {0, camera}};
  std::vector<float> values(depth.width);
  std::vector<float> stddevs(depth.width);
  for (int y = 0; y < depth.height; ++y) {
    read_row(depth, y, 0, values.data());
    if (options.stddev.given()) read_row(options.stddev, y, 0, stddevs.data());
    for (int x = 0; x < depth.width; ++x) {
      const float value = values[x];
      if (!(value > 0 && std::isfinite(value)) || stddevs[x] > options.max_stddev.value_or(INFINITY))
        continue;
      const double z = options.scale * (options.kind == DepthKind::depth ? value : focal_baseline / value);
      append(cloud.bytes, std::array{static_cast<float>(right[x] * z), static_cast<float>(down[y] * z),
                                     static_cast<float>(z)});
      if (!colors.empty()) append(cloud.bytes, std::span(&colors(y, x), 3));
      // |dz / dvalue| = z / value, for depth and for disparity.
      if (options.stddev.given()) append(cloud.bytes, std::array{static_cast<float>(stddevs[x] * z / value)});
      ++cloud.summary.points;
    }
  }
  const std::string header = ply_header(cloud.summary.points, options);
  const auto header_bytes = std::as_bytes(std::span(header));
  cloud.bytes.insert(cloud.bytes.begin(), header_bytes.begin(), header_bytes.end());
  return cloud;
}

}  // namespace mendfield::io

namespace mendfield {

CloudSummary write_cloud(const std::filesystem::path& path, const ImageView& depth,
                         const Intrinsics& intrinsics, const CloudOptions& options) {
  const io::EncodedCloud cloud = io::encode_cloud(depth, intrinsics, options);
  write_file(path, cloud.bytes);
  return cloud.summary;
}

}  // namespace mendfield
