// A frame with known depth, from which training cuts its crops.
#pragma once

#include <array>

#include "core/random.h"
#include "depth/level_scale.h"
#include "mendfield/example.h"

namespace mendfield::depth {

struct TrainingScene {
  /// Throws InvalidInput, naming the example by its number, if it cannot be used.
  static TrainingScene of(const Example& example, std::size_t number);

  /// Call it once `truth` holds the values, with NaN where they are unknown.
  void finish();
  /// With `averaged`, each pixel is the mean of the depth that it covers, and otherwise that at its centre.
  [[nodiscard]] TrainingScene shrunk(float factor, bool averaged) const;

  Image<float> truth;  ///< Complete: where it is unknown, that of a nearest pixel.
  Image<std::uint8_t> known;
  Image<float> recorded;       ///< What a sensor gave, with NaN where it gave nothing. It may be empty.
  Image<std::uint8_t> colour;  ///< RGB, or empty.
  DepthKind kind = DepthKind::depth;
  bool is_street = false;  ///< Generated, and such as a LiDAR would see.
  ValueRange range;
  float median = 0;
  /// Fitted to the percentiles: in the values themselves, and in inverse depth.
  std::array<gated::Levels, 2> fitted_levels;
  Image<float> guess{};  ///< A network's, fitted to the truth. It may be empty.
  float doubt = 0;
};

/// A square of a scene: turned, and recoloured at random.
struct Crop {
  /// It tends to hold a depth edge. Past the scene's borders it is mirrored.
  void cut(const TrainingScene& from, int side, Random& random);

  const TrainingScene* scene = nullptr;
  int size = 0;
  Image<float> truth;
  Image<std::uint8_t> known;
  Image<float> recorded;
  Image<std::uint8_t> colour;
  Image<float> guess;
};

}  // namespace mendfield::depth
