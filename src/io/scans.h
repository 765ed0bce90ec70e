// The formats of scans. Each decoder returns a row of x, y and z for each point, and throws InvalidInput
// without the file's name.
#pragma once

#include <optional>

#include "core/file.h"

namespace mendfield::io {

/// A point may have so many values: x, y and z, and then any others.
inline constexpr int kMostScanColumns = 16;

/// Each throws InvalidInput past the limit.
void require_point_count(std::int64_t count);
Image<double> room_for_points(std::int64_t count);

Image<double> decode_ply(std::span<const std::byte> bytes);
Image<double> decode_pcd(std::span<const std::byte> bytes);

/// Floats with no header. Unless `columns` says how many a point has, the values must show it. Where they
/// are too few for that, the `usual` number is taken if it makes sense.
Image<double> decode_bare_scan(std::span<const std::byte> bytes, std::optional<int> columns, int usual);

}  // namespace mendfield::io
