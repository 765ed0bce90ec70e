// Which pixels a sensor leaves out. Each function sets them to NaN in `given`.
#pragma once

#include "depth/training/training_scene.h"

namespace mendfield::depth {

/// Strokes, blobs, borders, shadows, whole objects or specks.
void cut_holes(const Crop& crop, Random& random, Image<float>& given);
/// What a projector or a second camera to one side cannot see: the background beside each edge, and the rim.
void cut_shadows(const Crop& crop, Random& random, Image<float>& given);
/// Keeps scattered points or a regular grid.
void keep_points(Random& random, Image<float>& given);
/// Keeps the rows of a spinning LiDAR.
void keep_scan_lines(Random& random, Image<float>& given);

/// Larger is nearer, and it is linear on planes.
inline float nearness(const Crop& crop, float value) {
  return crop.scene->kind == DepthKind::depth ? crop.scene->median / value : value / crop.scene->median;
}
/// What only a network's guess can make up for: very few points or rows, a huge hole, or a limited range.
void keep_little(const Crop& crop, Random& random, Image<float>& given);

}  // namespace mendfield::depth
