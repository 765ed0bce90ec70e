// Things that are drawn into a crop, so that training knows their outlines. The crop holds distances.
#pragma once

#include "depth/training/training_scene.h"

namespace mendfield::depth::judging {

/// The value below which this share of the crop's known pixels lies.
float known_quantile(const Crop& crop, const Image<float>& values, float share);

/// Adds a plane to the inverse distances. Planes stay planes, and other things become the nearest and
/// farthest.
void warp_distances(Random& random, Crop& crop);

/// 1 inside an outline.
using Silhouette = Image<std::uint8_t>;

/// An upright box or an ellipse, perhaps turned or wavy, whose radius is about this share of the side.
Silhouette draw_silhouette(int size, float radius, Random& random);
/// A post or a pillar that runs out of the picture, most often at both ends.
Silhouette draw_pillar(int size, Random& random);

/// An opaque thing before what the silhouette covers. With `is_nearest` it is before all else too.
void add_near_thing(const Silhouette& silhouette, bool is_nearest, Random& random, Crop& crop);
/// The nearest things of another crop, with their own outlines, colours and relief.
void add_foreground_of(const Crop& other, Random& random, Crop& crop);
/// A glass that stands on what lies at its foot. The photo shows little more than its rim.
void add_clear_thing(const Silhouette& silhouette, Random& random, Crop& crop);
/// Dark paint, or a screen, that leaves the surface where it is.
void add_dark_patch(const Silhouette& silhouette, Random& random, Crop& crop);

}  // namespace mendfield::depth::judging
