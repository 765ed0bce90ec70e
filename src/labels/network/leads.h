// Turns a problem of many labels into one of two for each label, and its guide into three colours.
#pragma once

#include <vector>

#include "labels/guide.h"
#include "labels/network/pass.h"

namespace mendfield::labels {

/// A grey guide gives three equal planes, and no guide gives zeros.
Colors colors_of(const Guide& guide, Offset size);

/// The label with the largest share of the pixels. It is not refined, but gets what the others leave.
int ground_of(std::span<const float> shares);

/// How far a label trails and leads anywhere.
struct LeadRange {
  float least = 0;
  float most = 0;
};

/// A label's lead is (p - r) / (p + r), where r is the probability of its strongest rival. It refers to the
/// probabilities.
class Leads {
 public:
  explicit Leads(const Image<float>& probabilities);

  /// The pixels at which the label wins.
  [[nodiscard]] const nn::PixelTile& bounds(int label) const { return bounds_[label]; }
  [[nodiscard]] const LeadRange& range(int label) const { return ranges_[label]; }
  /// Each side of 0 is stretched so that `range` becomes -1 to 1. Faint scores then look like clear ones.
  [[nodiscard]] Plane of(int label, const nn::PixelTile& box, const LeadRange& range) const;

 private:
  const Image<float>& probabilities_;
  Image<float> best_two_;  ///< The largest probability, and the next.
  std::vector<nn::PixelTile> bounds_;
  std::vector<LeadRange> ranges_;
};

}  // namespace mendfield::labels
