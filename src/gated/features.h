// What a gate can see of each pixel, by the names that descriptions use. Stored models depend on these
// formulas, so they never change; features-inl.h has them.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace mendfield::gated {

/// A step is the estimate at a neighbour less that at the pixel, and a misfit is a measurement less the
/// estimate. Both, and colour distances, are seen on logarithmic scales.
enum class Feature {
  step_sizes,       ///< To the 8 neighbours, without their signs.
  near_steps,       ///< To the 4 neighbours along the axes.
  far_steps,        ///< Along the axes, at 3 pixels.
  ring_steps,       ///< To the 8 pixels of the stage's ring.
  like_steps,       ///< The mean step to pixels of like colour, on rings at about 3 and 6 pixels.
  strains,          ///< The steps along the axes, at 3 pixels, less those of a network's guess.
  departure,        ///< The estimate less the first guess.
  misfit,           ///< With its sign, and its size.
  near_misfits,     ///< Of the 8 neighbours' measurements against this pixel's estimate.
  extreme_misfits,  ///< Of the nearest and the farthest measurement under this pixel.
  block_misfit,     ///< Of the coarse measurement that covers this pixel.
  // From here on nothing depends on the estimate, as far as gradients go.
  near_colours,     ///< Colour distances to the 8 neighbours.
  colours_across,   ///< Between opposite neighbours.
  far_colours,      ///< Along the axes, at 3 pixels.
  ring_colours,     ///< To the 8 pixels of the stage's ring.
  like_support,     ///< How well the rings of `like_steps`, which writes it, match the colour.
  chroma_gradient,  ///< The change of colour apart from brightness.
  brightness,
  darkness,     ///< 1 at black, and near 0 for most colours.
  is_exact,     ///< Whether the pixel is fixed.
  coverage,     ///< The share of the pixel that was measured, and its logarithm.
  centroid,     ///< Where in the pixel its measurements lie.
  block_phase,  ///< Where the pixel lies in the coarse measurement that covers it.
  noise,
  gap,            ///< The logarithm of the distance to a measurement.
  slopes,         ///< Of planes fitted to the measurements.
  slope_trust,    ///< How well those planes fit.
  level,          ///< Of the estimate. A sensor's noise grows with the distance.
  unevenness,     ///< The estimate's variance and roughness nearby.
  walk_variance,  ///< How much the measurements differ that a random walk from the pixel reaches.
  ratio,          ///< Of upsampling, as a logarithm.
  lacks_photo,
  is_metric,    ///< Whether the values are distances, as a depth sensor gives, and not disparities.
  is_averaged,  ///< Whether the measurements are means, which mix surfaces at edges by right.
  is_repair,
  is_sharp,
  guess_steps,  ///< Of a network's guess: their sizes to the 8 neighbours, and then along the axes at 3
                ///< pixels.
  doubt,        ///< In that guess.
};

struct FeatureInfo {
  std::string_view name;
  int channels;
};

/// In the order of Feature.
inline constexpr std::array<FeatureInfo, 38> kFeatures = {{
    {"step_sizes", 8},
    {"near_steps", 4},
    {"far_steps", 4},
    {"ring_steps", 8},
    {"like_steps", 2},
    {"strains", 4},
    {"departure", 1},
    {"misfit", 2},
    {"near_misfits", 8},
    {"extreme_misfits", 2},
    {"block_misfit", 1},
    {"near_colours", 8},
    {"colours_across", 4},
    {"far_colours", 4},
    {"ring_colours", 8},
    {"like_support", 2},
    {"chroma_gradient", 1},
    {"brightness", 1},
    {"darkness", 1},
    {"is_exact", 1},
    {"coverage", 2},
    {"centroid", 2},
    {"block_phase", 2},
    {"noise", 1},
    {"gap", 1},
    {"slopes", 2},
    {"slope_trust", 1},
    {"level", 1},
    {"unevenness", 2},
    {"walk_variance", 1},
    {"ratio", 1},
    {"lacks_photo", 1},
    {"is_metric", 1},
    {"is_averaged", 1},
    {"is_repair", 1},
    {"is_sharp", 1},
    {"guess_steps", 12},
    {"doubt", 1},
}};

constexpr int channels_of(Feature feature) {
  return kFeatures.at(static_cast<std::size_t>(feature)).channels;
}

/// The features that a gate reads, and where each starts in its input.
struct FeatureList {
  int count = 0;
  int channels = 0;
  int like_support = -1;  ///< Its first channel, which `like_steps` writes.
  std::array<Feature, kFeatures.size()> features{};
  std::array<int, kFeatures.size()> first_channels{};

  void add(Feature feature) {
    if (feature == Feature::like_support) like_support = channels;
    features.at(count) = feature;
    first_channels.at(count++) = channels;
    channels += channels_of(feature);
  }
  [[nodiscard]] bool has(Feature feature) const {
    return std::count(features.begin(), features.begin() + count, feature) > 0;
  }
};

constexpr bool follows_estimate(Feature feature) { return feature < Feature::near_colours; }

}  // namespace mendfield::gated
