// Small pieces of scenes with known depth, from which training makes its tasks.
#pragma once

#include <span>
#include <vector>

#include "core/random.h"
#include "depth/level_scale.h"
#include "mendfield/example.h"

namespace mendfield::depth {

inline constexpr int kCropSize = 64;

struct Crop {
  Image<float> levels;  ///< Complete: where the truth is unknown, that of a nearest pixel.
  Image<float> cost;    ///< What an error of one level costs; 0 where the truth is unknown.
  Image<float> colour;  ///< RGB from 0 to 255, or empty.
  bool metric = false;
};

/// The examples that have depth, copied.
class TrainingScenes {
 public:
  /// Throws InvalidInput, naming the example, if one cannot be used.
  explicit TrainingScenes(std::span<const Example> examples);

  [[nodiscard]] bool empty() const { return scenes_.empty(); }

  /// A crop that tends to hold a depth edge: turned, recoloured and rescaled at random.
  void draw(Random& random, bool prefer_inverse, Crop& crop) const;
  /// The colours of a crop that tends to hold none, or an empty image.
  void draw_texture(Random& random, Image<float>& texture) const;

 private:
  struct Scene {
    Image<float> values;
    Image<std::uint8_t> known;
    Image<std::uint8_t> colour;
    DepthKind kind;
    LevelScale linear;
    LevelScale inverse;
  };
  class Placement;

  void add(const Example& example, std::size_t number);
  [[nodiscard]] const Scene& pick(Random& random) const;

  std::vector<Scene> scenes_;
  std::vector<float> running_shares_;
};

}  // namespace mendfield::depth
