// What the given labels' borders are like near each place: how dense, how thin, and how well on the guide's
// edges. A network that has drawn fine detail nearby is likely to be right about it.
#pragma once

#include "labels/cell_array.h"
#include "labels/input.h"

namespace mendfield::labels {

/// The channels of a description. All but the density are means along the borders.
enum BorderFeature {
  kDensity,     ///< The logarithm of the borders' length per pixel.
  kSharpEdge,   ///< The logarithm of the guide's step across a border, over its usual step.
  kNearEdge,    ///< Likewise between pixels that are one further out, so an edge may be a pixel off.
  kNarrowness,  ///< Whether a label is at most three pixels wide.
  kSlimness,    ///< Or at most ten.
  kImbalance,   ///< How far one label outweighs the other under the blur, as it does beside thin things.
  kSteepness,   ///< Of the probabilities across the border.
  kAgreement,   ///< Likewise, of the probabilities among pixels that look alike.
  kBorderFeatures
};

struct BorderDescriptions {
  CellArray near;
  CellArray wide;
  std::array<float, 2> overall;  ///< The narrowness and the slimness of the whole input.
};

Image<std::int16_t> most_probable_labels(const Image<float>& probabilities);

/// Adds the borders of a label map over `grid`.
void count_borders(const PointGrid& grid, const Image<std::int16_t>& labels, BorderCounts& counts);

/// `labels` are the most probable ones, `blurred` is the probabilities under a narrow blur, and `among_alike`
/// is their mean among pixels that look alike, which may be empty.
BorderDescriptions describe_borders(const LabelProblem& problem, const Image<std::int16_t>& labels,
                                    const CellArray& blurred, const Image<float>& among_alike);

}  // namespace mendfield::labels
