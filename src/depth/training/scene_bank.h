// All the scenes that one training draws its crops from.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "depth/training/training_scene.h"

namespace mendfield::depth {

class SceneBank {
 public:
  enum class Need {
    any,
    averaged,  ///< Its pixels are means, as those of a frame that will be upsampled are.
    street,
    recorded,  ///< With a sensor's own map beside the truth.
  };

  explicit SceneBank(std::vector<TrainingScene> examples);
  /// `share` of the crops will come from `count` generated scenes.
  void add_generated(int count, int size, float share, const Random& random);

  /// The share of crops that should show a sensor's own errors.
  [[nodiscard]] float recorded_share() const;
  /// Also says whether it is generated. A need or a kind that no scene meets gets any scene.
  [[nodiscard]] std::pair<const TrainingScene*, bool> pick(Need need, std::optional<DepthKind> kind,
                                                           Random& random) const;

 private:
  [[nodiscard]] std::pair<const TrainingScene*, bool> pick_of_any_kind(Need need, Random& random) const;

  /// An example at several sizes.
  struct Sizes {
    std::vector<TrainingScene> sampled;
    std::vector<TrainingScene> averaged;
  };

  std::array<std::vector<Sizes>, 2> by_kind_;
  std::array<std::vector<TrainingScene>, 2> recorded_;
  bool all_recorded_ = false;
  std::vector<TrainingScene> generated_;
  std::vector<TrainingScene> generated_averaged_;
  std::vector<const TrainingScene*> streets_;
  float generated_share_ = 0;
};

}  // namespace mendfield::depth
