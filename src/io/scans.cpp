// Reads the points of a LiDAR scan.
#include "io/scans.h"

#include "io/array_files.h"
#include "io/cloud.h"
#include "io/pixels.h"
#include "io/text.h"
#include "mendfield/io.h"
#include "mendfield/limits.h"

namespace mendfield::io {

void require_point_count(std::int64_t count) {
  require(count <= kMaxPixels / 3, "a scan has at most {} points", kMaxPixels / 3);
}

Image<double> room_for_points(std::int64_t count) {
  require_point_count(count);
  return {static_cast<int>(count), 3};
}

bool holds_points(const std::filesystem::path& path) {
  const std::string extension = lowercase(path.extension().string());
  if (extension != ".npy") return std::ranges::count(kScanExtensions, extension) != 0;
  const std::vector<std::int64_t> shape = read_npy_shape(path);
  if (shape.size() != 2 || shape[1] < 3 || shape[1] > kMostScanColumns) return false;
  // Some time-of-flight sensors give maps of 8 x 8 pixels, but none a strip.
  return shape[1] <= 4 || shape[0] > kMostScanColumns * shape[1];
}

}  // namespace mendfield::io

namespace mendfield {

Image<double> read_points(const std::filesystem::path& path, std::optional<int> columns) {
  const std::string name = io::lowercase(path.filename().string());
  if (name.ends_with(".npy")) {
    const Array rows = read_array(path);
    require(rows.shape().size() == 2 && rows.shape()[1] >= 3 && rows.shape()[1] <= io::kMostScanColumns,
            "{}: a scan must have a row for each point that starts with x, y and z", path.string());
    return read_channel<double>(part_of(rows, 0, 0, rows.view().height, 3));
  }
  const Bytes bytes = read_file(path, kMaxArrayBytes / 4);
  const std::string_view content(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return naming_file(path, [&] {
    require(!bytes.empty(), "the file is empty");
    if (content.starts_with("ply\n") || content.starts_with("ply\r")) return io::decode_ply(bytes);
    if (name.ends_with(".pcd") || content.starts_with("# .PCD")) return io::decode_pcd(bytes);
    require(name.ends_with(".bin"), "it is not a PLY file, nor named .pcd, .npy or .bin");
    // KITTI has x, y, z and reflectance, and nuScenes the ring's number too.
    return io::decode_bare_scan(bytes, columns, name.ends_with(".pcd.bin") ? 5 : 4);
  });
}

}  // namespace mendfield
