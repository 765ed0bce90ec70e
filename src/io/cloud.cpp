#include "io/cloud.h"

#include "camera/geometry.h"
#include "io/picture.h"

namespace mendfield::io {
namespace {

std::string ply_header(std::int64_t points, const CloudOptions& options, Faces faces, std::size_t triangles) {
  std::string header = fmt::format(
      "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
      "property float x\nproperty float y\nproperty float z\n",
      points);
  if (options.normals) header += "property float nx\nproperty float ny\nproperty float nz\n";
  if (options.color.given()) header += "property uchar red\nproperty uchar green\nproperty uchar blue\n";
  if (options.stddev.given()) header += "property float stddev\n";
  if (faces == Faces::triangles)
    header += fmt::format("element face {}\nproperty list uchar int vertex_indices\n", triangles);
  return header + "end_header\n";
}

CloudSummary save_cloud(const std::filesystem::path& path, const EncodedCloud& cloud) {
  write_file(path, cloud.bytes);
  return cloud.summary;
}

}  // namespace

EncodedCloud encode_cloud(const ImageView& depth, const Intrinsics& intrinsics, const CloudOptions& options,
                          Faces faces) {
  const camera::Geometry geometry(depth, intrinsics, options);
  const Image<float> normals = options.normals ? geometry.normals() : Image<float>{};
  const Picture colors =
      options.color.given() ? resized(picture_of_photo(options.color), depth.height, depth.width) : Picture{};

  EncodedCloud cloud{{}, {0, geometry.stated}};
  for (int y = 0; y < depth.height; ++y) {
    for (int x = 0; x < depth.width; ++x) {
      if (!geometry.has_point(y, x)) continue;
      append(cloud.bytes, std::span(&geometry.points(y, x), 3));
      if (!normals.empty()) append(cloud.bytes, std::span(&normals(y, x), 3));
      if (!colors.empty()) append(cloud.bytes, std::span(&colors(y, x), 3));
      if (!geometry.stddev.empty()) append(cloud.bytes, std::span(&geometry.stddev(y, x), 1));
      ++cloud.summary.points;
    }
  }
  const auto triangles = faces == Faces::triangles ? geometry.triangles() : Mesh().triangles;
  for (const auto& corners : triangles) {
    cloud.bytes.push_back(std::byte{3});
    append(cloud.bytes, corners);
  }
  const std::string header = ply_header(cloud.summary.points, options, faces, triangles.size());
  const auto header_bytes = std::as_bytes(std::span(header));
  cloud.bytes.insert(cloud.bytes.begin(), header_bytes.begin(), header_bytes.end());
  return cloud;
}

}  // namespace mendfield::io

namespace mendfield {

CloudSummary write_cloud(const std::filesystem::path& path, const ImageView& depth,
                         const Intrinsics& intrinsics, const CloudOptions& options) {
  return io::save_cloud(path, io::encode_cloud(depth, intrinsics, options, io::Faces::none));
}

CloudSummary write_mesh(const std::filesystem::path& path, const ImageView& depth,
                        const Intrinsics& intrinsics, const CloudOptions& options) {
  return io::save_cloud(path, io::encode_cloud(depth, intrinsics, options, io::Faces::triangles));
}

}  // namespace mendfield
