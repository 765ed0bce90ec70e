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

/// The x, y and z of a PLY file's vertices.
Image<double> decode_ply(std::span<const std::byte> bytes);

/// Whether the file is one for `read_points`: .bin, .ply, or an NPY of three or four columns.
bool holds_points(const std::filesystem::path& path);

}  // namespace mendfield::io
