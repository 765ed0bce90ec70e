// Reads masks as detectors give them: hard, soft, as logits, or all in one instance map.
#pragma once

#include <optional>
#include <span>

#include "compute/job.h"
#include "labels/space.h"
#include "mendfield/labels.h"

namespace mendfield::labels {

/// One checked mask. It refers to the caller's memory.
struct GivenMask {
  [[nodiscard]] PointGrid grid() const { return {view.height, view.width}; }
  /// Logits if the mask has those, and otherwise probabilities.
  [[nodiscard]] Image<float> read(const GridBox& cells) const;
  /// 1 where the mask is likelier than not, and 0 elsewhere.
  [[nodiscard]] Image<std::int32_t> read_hard(const GridBox& cells) const;

  ImageView view;
  std::int32_t id = 0;
  GridBox support{};                   ///< The cells where it has a chance. It may be empty.
  ScoresAre form = ScoresAre::labels;  ///< `labels` is hard: all but 0 belongs to it.
  bool in_instance_map = false;        ///< Then only the value `id` does.
  float unit = 1;                      ///< The probability that a value of 1 stands for.
};

/// One for each view or, if the only view is an instance map, for each of its values but 0. Throws
/// InvalidInput, naming the mask, if its values are bad or can be read in two ways.
std::vector<GivenMask> read_given_masks(Job& job, std::span<const ImageView> views,
                                        std::optional<ScoresAre> scores_are);

}  // namespace mendfield::labels
