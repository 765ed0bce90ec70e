// Training examples, read once, and how well a model does on them.
#pragma once

#include <map>

#include "evaluate/overlaps.h"
#include "labels/refiner.h"
#include "labels/settings.h"

namespace mendfield::labels {

/// Training runs as many iterations as `refine_labels` does by default.
inline const int kTrainedIterations = LabelOptions().iterations;

/// It refers to the memory of its LabelExample.
struct ReadExample {
  /// Throws InvalidInput unless the example is sound.
  ReadExample(Job& job, const LabelExample& example);

  [[nodiscard]] evaluate::Overlaps overlaps_under(const LabelModel& model) const;

  Input input;
  LabelMap truth;
  double weight;
  evaluate::Overlaps given;  ///< Of the scores' own labels.
};

using Examples = std::vector<const ReadExample*>;

/// Over the classes of the truth, with all pixels pooled.
double pooled_iou(std::span<const evaluate::Overlaps> overlaps);

/// Judges one model under any settings. Folds try many of the same, so it remembers its results.
class Judge {
 public:
  explicit Judge(LabelModel model) : model_(std::move(model)) {}

  [[nodiscard]] std::vector<evaluate::Overlaps> overlaps(const Examples& examples,
                                                         const LabelSettings& settings);

 private:
  LabelModel model_;
  std::map<std::array<double, kSettingFields.size()>, std::map<const ReadExample*, evaluate::Overlaps>>
      known_;
};

}  // namespace mendfield::labels
