// The scenes from which the judge's examples are cut: real ones, generated ones, and plain geometry.
#pragma once

#include <cmath>
#include <vector>

#include "compute/job.h"
#include "depth/training/training_scene.h"

namespace mendfield::depth::judging {

struct SourceScene {
  /// Turns a disparity into a distance, so that causes need only one formula.
  static SourceScene of(TrainingScene scene, bool is_rendered);

  TrainingScene scene;
  bool was_disparity = false;
  bool is_rendered = false;  ///< Its truth has none of a sensor's flaws.
  float sky = INFINITY;      ///< From this distance on, there is no surface.
};

class SourceScenes {
 public:
  /// `share` of the picks will be among `generated_count` generated scenes.
  SourceScenes(std::vector<TrainingScene> examples, int generated_count, int generated_size, float share,
               const Random& random, const Job& job);

  [[nodiscard]] const SourceScene& pick(Random& random) const;
  /// A generated street, or any scene if there is none.
  [[nodiscard]] const SourceScene& pick_street(Random& random) const;

 private:
  std::vector<SourceScene> real_;
  std::vector<SourceScene> generated_;
  std::vector<int> streets_;
  float generated_share_;
};

/// Perfect planes in flat colours: one wall, or with `is_room` one that has a floor and a ceiling before it.
SourceScene plain_scene(int size, bool is_room, Random& random);

}  // namespace mendfield::depth::judging
