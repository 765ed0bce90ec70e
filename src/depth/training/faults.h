// How sensors spoil the measurements that they do give, and how cameras spoil the photo. Each function takes
// values of the crop's size, and leaves NaN as it is.
#pragma once

#include "depth/training/training_scene.h"

namespace mendfield::depth {

/// Blobs or single points at a wrong distance. Their centres are about this share of the measurements.
void add_speckles(const Crop& crop, float share, int largest_radius, Random& random, Image<float>& values);
/// Near things grow by a few pixels, as under a stereo matcher.
void fatten_outlines(const Crop& crop, Random& random, Image<float>& values);
/// Pixels at edges take a mean of both sides, as under a time-of-flight camera.
void mix_edges(const Crop& crop, Random& random, Image<float>& values);
/// A LiDAR that stands beside the camera sees background where the camera sees a near thing.
void see_past_outlines(const Crop& crop, Random& random, Image<float>& values);
/// A car's paint and windows return few of a LiDAR's beams, and let some through. It takes an upright thing
/// before a background.
void lose_glossy_thing(const Crop& crop, Random& random, Image<float>& values);
/// Outlines wander by a pixel or two.
void fray_outlines(Random& random, Image<float>& values);
/// Noise that grows with the distance, and often the steps of a triangulating sensor.
void roughen(const Crop& crop, Random& random, Image<float>& values);
/// What a moving LiDAR's other scans would measure there: its pose drifts, and outlines shift.
void merge_scans(Random& random, Image<float>& values);

/// Grain, blur, grey, a shift against the depth, or darkness where `given` is unknown.
void spoil_photo(const Image<float>& given, Random& random, Crop& crop);

}  // namespace mendfield::depth
