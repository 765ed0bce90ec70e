#pragma once

#include "core/file.h"
#include "mendfield/cloud.h"

namespace mendfield::io {

struct EncodedCloud {
  Bytes bytes;
  CloudSummary summary;
};

enum class Faces { none, triangles };

/// What `write_cloud` or `write_mesh` writes.
EncodedCloud encode_cloud(const ImageView& depth, const Intrinsics& intrinsics, const CloudOptions& options,
                          Faces faces);

inline constexpr std::array<std::string_view, 3> kScanExtensions = {".bin", ".pcd", ".ply"};

/// Whether the file is one for `read_points`: it has one of those extensions, or is an NPY of a few columns.
bool holds_points(const std::filesystem::path& path);

}  // namespace mendfield::io
