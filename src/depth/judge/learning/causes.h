// Why a sensor leaves pixels out. Each function sets them to NaN in `given`. The crop holds distances.
#pragma once

#include "depth/judge/learning/things.h"

namespace mendfield::depth::judging {

void lose_far(const Crop& crop, Random& random, Image<float>& given);
void lose_near(const Crop& crop, Random& random, Image<float>& given);
/// The darkest parts of the photo, or now and then the brightest.
void lose_dark(const Crop& crop, Random& random, Image<float>& given);
/// What hangs together with one pixel in distance and colour.
void lose_surface(const Crop& crop, Random& random, Image<float>& given);
/// Exactly the silhouette, or with a sensor's ragged margin.
void lose_silhouette(const Silhouette& silhouette, Random& random, Image<float>& given);
/// Most of a glass. Through the rest, `given` keeps what lies behind it.
void lose_glass(const Silhouette& silhouette, Random& random, Image<float>& given);
/// The borders that the camera sees and the sensor does not.
void lose_borders(Random& random, Image<float>& given);
/// The rows above a LiDAR's highest beam.
void lose_top(Random& random, Image<float>& given);
/// Bars of one colour at the frame's sides, which show nothing: their truth is infinite.
void pad(Random& random, Crop& crop, Image<float>& given);

// These have no cause in the scene.

/// Keeps about `count` scattered pixels.
void keep_scattered(float count, Random& random, Image<float>& given);
/// Keeps a few pixels: scattered, in a block, or in the zones of a small ToF sensor.
void keep_handful(Random& random, Image<float>& given);
/// Keeps one row, as of a 2-D scanner.
void keep_row(Random& random, Image<float>& given);
/// Keeps the even rows of a LiDAR with few beams.
void keep_rows(Random& random, Image<float>& given);

}  // namespace mendfield::depth::judging
