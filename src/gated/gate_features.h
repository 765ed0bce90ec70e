// What the gate sees of each pixel. Stored models depend on this list and its formulas.
#pragma once

#include "gated/gated_scene.h"
#include "linear/chunks.h"

namespace mendfield::gated {

/// Each name is the first of a run of features. "Axes" are every other one of kDirections.
enum Feature {
  kStepSizes = 0,       ///< 8 directions: how far the estimate is from its neighbour, as a logarithm.
  kNearSteps = 8,       ///< 4 axes: the same with its sign.
  kFarSteps = 12,       ///< 4 axes: the same at 3 pixels.
  kPulls = 16,          ///< 2 rings: how far it is from the pixels of like colour at about 3 and 6 pixels.
  kDeparture = 18,      ///< How far it is from the start.
  kNearColours = 19,    ///< 8 directions: the colour distance. From here on nothing depends on the estimate.
  kColoursAcross = 27,  ///< 4 directions: the colour distance between the two neighbours.
  kFarColours = 31,     ///< 4 axes: the colour distance at 3 pixels.
  kRingSupports = 35,   ///< 2 rings: how well the colour is matched there.
  kChromaGradient = 37,
  kBrightness,
  kIsExact,
  kNoise,
  kGap,
  kSlopes,               ///< Along y and x.
  kAside = kSlopes + 2,  ///< The slopes' trust.
  kRatio,
  kHasPhoto,
  kIsMetric,
  kFeatureCount
};

inline constexpr int kMovingFeatures = kNearColours;

/// Feature f of cell i of the k-th chunk is at `(k * kFeatureCount + f) * kChunk + i`.
inline constexpr int kFloatsPerChunk = kFeatureCount * linear::kChunk;

struct FeatureSource {
  const ScenePlanes& scene;
  const float* estimate = nullptr;
  /// For the error gate, which reads a variance in levels squared in place of kAside...
  const float* doubt = nullptr;
  /// ...and the channels of Surroundings in place of kBrightness and kSlopes.
  const float* surroundings = nullptr;
};

void compute_features(const FeatureSource& source, int part, linear::ChunkSpan chunks, float* features);

/// Adds to the estimate's gradient, given that of the moving features in the features' layout.
void add_features_gradient(const FeatureSource& source, int part, linear::ChunkSpan chunks,
                           const float* feature_gradient, float* estimate_gradient);

}  // namespace mendfield::gated
