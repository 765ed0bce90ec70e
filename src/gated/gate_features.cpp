#include "gated/gate_features.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gated/gate_features.cpp"
#include <hwy/foreach_target.h>

#include "gated/contrast-inl.h"
#include "gated/surroundings.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::gated::HWY_NAMESPACE {

using linear::kChunk;

/// From a pixel to its neighbours in each of kDirections.
using Around = std::array<std::ptrdiff_t, 8>;

Around around(const linear::Grid& grid, int part, int along_axes, int along_diagonals) {
  const linear::Offset corner = linear::corner_of(part);
  Around steps{};
  for (int d = 0; d < 8; ++d) {
    steps[d] =
        grid.at(corner + (d % 2 == 0 ? along_axes : along_diagonals) * kDirections[d]) - grid.at(corner);
  }
  return steps;
}

struct Window {
  Window(const linear::Grid& grid, int part)
      : first(part * grid.part_size()),
        near(around(grid, part, 1, 1)),
        rings{around(grid, part, 3, 2), around(grid, part, kGateReach, 4)} {}

  std::ptrdiff_t first;
  Around near;
  std::array<Around, 2> rings;
};

/// The estimate's step from p to q, and 0 if q is outside the image.
HWY_INLINE Vector step_to(const FeatureSource& source, std::ptrdiff_t p, std::ptrdiff_t q) {
  return (load(source.estimate + q) - load(source.estimate + p)) * load(source.scene.inside + q);
}

HWY_INLINE Vector contrast_to(const ScenePlanes& scene, std::ptrdiff_t p, std::ptrdiff_t q) {
  return colour_contrast(colour_distance(scene, p, q) * load(scene.inside + p) * load(scene.inside + q));
}

/// The mean step to a ring's pixels, weighted by their likeness in colour. The outer ring prefers
/// measurements.
struct Pull {
  HWY_INLINE Pull(const FeatureSource& source, const Window& window, int ring, std::ptrdiff_t p)
      : total(splat(1e-9F)) {
    const ScenePlanes& scene = source.scene;
    Vector sum = splat(0);
    for (int d = 0; d < 8; ++d) {
      const std::ptrdiff_t q = p + window.rings[ring][d];
      const Vector unlike = hn::MulAdd(colour_distance(scene, p, q), splat(0.01F), splat(1));
      const Vector worth = ring == 0
                               ? load(scene.inside + q)
                               : hn::NegMulAdd(splat(0.9F), load(scene.free + q), load(scene.inside + q));
      weights[d] = worth / (unlike * unlike);
      total += weights[d];
      sum = hn::MulAdd(weights[d], load(source.estimate + q) - load(source.estimate + p), sum);
    }
    step = sum / total;
  }

  Vector weights[8];
  Vector total;
  Vector step;
};

HWY_INLINE float* slot(float* features, int feature) { return features + std::ptrdiff_t{feature} * kChunk; }
HWY_INLINE Vector read(const float* features, int feature) {
  return load(features + std::ptrdiff_t{feature} * kChunk);
}

HWY_INLINE void store_neighbour_features(const FeatureSource& source, const Window& window, std::ptrdiff_t p,
                                         float* out) {
  const ScenePlanes& scene = source.scene;
  for (int d = 0; d < 8; ++d) {
    store(step_size(step_to(source, p, p + window.near[d])), slot(out, kStepSizes + d));
    store(contrast_to(scene, p, p + window.near[d]), slot(out, kNearColours + d));
  }
  for (int axis = 0, d = 0; axis < 4; ++axis, d += 2) {
    store(signed_step(step_to(source, p, p + window.near[d])), slot(out, kNearSteps + axis));
    store(signed_step(step_to(source, p, p + window.rings[0][d])), slot(out, kFarSteps + axis));
    store(contrast_to(scene, p, p + window.rings[0][d]), slot(out, kFarColours + axis));
    store(contrast_to(scene, p + window.near[axis], p + window.near[axis + 4]),
          slot(out, kColoursAcross + axis));
  }
  for (int ring = 0; ring < 2; ++ring) {
    const Pull pull(source, window, ring, p);
    store(signed_step(pull.step), slot(out, kPulls + ring));
    store(rough_log(pull.total + splat(1e-4F), 0.2F), slot(out, kRingSupports + ring));
  }
  Vector chroma = splat(0);
  for (const int d : {0, 2}) {
    const std::ptrdiff_t ahead = p + window.near[d];
    const std::ptrdiff_t behind = p + window.near[d + 4];
    chroma +=
        colour_distance(scene, ahead, behind, 1) * load(scene.inside + ahead) * load(scene.inside + behind);
  }
  store(colour_contrast(chroma), slot(out, kChromaGradient));
}

HWY_INLINE void store_own_features(const FeatureSource& source, std::ptrdiff_t p, std::ptrdiff_t cell,
                                   float* out) {
  const ScenePlanes& scene = source.scene;
  store(signed_step(load(source.estimate + p) - load(scene.start + p)), slot(out, kDeparture));
  store(hn::MulAdd(load(scene.colour[0] + p), splat(0.005F), splat(-1)), slot(out, kBrightness));
  store(splat(1) - load(scene.free + p), slot(out, kIsExact));
  const Vector precision = load(scene.precision + p) + splat(scene.coarse_precision);
  const Vector noise = rough_log(splat(1) + splat(4) / (precision + splat(1e-6F)), 0.175F) + splat(0.25F);
  store(hn::IfThenElseZero(precision > splat(0), noise), slot(out, kNoise));
  store(hn::Min(load(scene.cell_gap + cell), splat(4)) * splat(0.5F), slot(out, kGap));
  for (int axis = 0; axis < 2; ++axis)
    store(signed_step(splat(4) * load(scene.cell_slope[axis] + cell)), slot(out, kSlopes + axis));
  store(rough_log(load(scene.cell_trust + cell) + splat(kFlatStep), 0.28F), slot(out, kAside));
  store(splat(std::min(scene.log2_ratio, 4.5F) / 3), slot(out, kRatio));
  store(splat(scene.has_photo ? 0 : -1), slot(out, kHasPhoto));
  store(splat(scene.metric ? 1 : 0), slot(out, kIsMetric));
}

HWY_INLINE void store_error_features(const FeatureSource& source, std::ptrdiff_t p, std::ptrdiff_t cell,
                                     float* out) {
  store(rough_log(hn::Abs(load(source.doubt + p)) + splat(kFlatStep), 0.28F), slot(out, kAside));
  constexpr std::array<int, Surroundings::kChannels> kReplaced = {kBrightness, kSlopes, kSlopes + 1};
  for (int c = 0; c < Surroundings::kChannels; ++c)
    store(load(source.surroundings + c * source.scene.grid.part_size() + cell), slot(out, kReplaced[c]));
}

void compute_features(const FeatureSource& shared, int part, linear::ChunkSpan chunks, float* features) {
  // A local copy tells the compiler that the stores cannot change the pointers.
  const ScenePlanes scene = shared.scene;
  const FeatureSource source{scene, shared.estimate, shared.doubt, shared.surroundings};
  const Window window(scene.grid, part);
  for (const int chunk : chunks) {
    for (int lane = 0; lane < kChunk; lane += kLanes) {
      store_neighbour_features(source, window, window.first + chunk + lane, features + lane);
      store_own_features(source, window.first + chunk + lane, chunk + lane, features + lane);
      if (source.doubt != nullptr)
        store_error_features(source, window.first + chunk + lane, chunk + lane, features + lane);
    }
    features += kFloatsPerChunk;
  }
}

/// Passes the gradient of x_q - x_p to q, and returns p's share.
HWY_INLINE Vector pass_back(Vector gradient, float* at_q) {
  add_to(gradient, at_q);
  return hn::Neg(gradient);
}

HWY_INLINE void add_vector_gradient(const FeatureSource& source, const Window& window, std::ptrdiff_t p,
                                    const float* in, float* out) {
  const ScenePlanes& scene = source.scene;
  Vector own = read(in, kDeparture) * signed_step_slope(load(source.estimate + p) - load(scene.start + p));
  for (int d = 0; d < 8; ++d) {
    const std::ptrdiff_t q = p + window.near[d];
    const Vector step = step_to(source, p, q);
    Vector gradient = read(in, kStepSizes + d) * step_size_slope(step);
    if (d % 2 == 0) gradient += read(in, kNearSteps + d / 2) * signed_step_slope(step);
    own += pass_back(gradient * load(scene.inside + q), out + q);
  }
  for (int ring = 0; ring < 2; ++ring) {
    const Pull pull(source, window, ring, p);
    const Vector per_weight = read(in, kPulls + ring) * signed_step_slope(pull.step) / pull.total;
    for (int d = 0; d < 8; ++d) {
      const std::ptrdiff_t q = p + window.rings[ring][d];
      Vector gradient = per_weight * pull.weights[d];
      if (ring == 0 && d % 2 == 0) {
        gradient +=
            read(in, kFarSteps + d / 2) * signed_step_slope(step_to(source, p, q)) * load(scene.inside + q);
      }
      own += pass_back(gradient, out + q);
    }
  }
  add_to(own, out + p);
}

void add_features_gradient(const FeatureSource& source, int part, linear::ChunkSpan chunks,
                           const float* feature_gradient, float* estimate_gradient) {
  const Window window(source.scene.grid, part);
  for (const int chunk : chunks) {
    for (int lane = 0; lane < kChunk; lane += kLanes) {
      add_vector_gradient(source, window, window.first + chunk + lane, feature_gradient + lane,
                          estimate_gradient);
    }
    feature_gradient += kFloatsPerChunk;
  }
}

}  // namespace mendfield::gated::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::gated {

HWY_EXPORT(compute_features);
void compute_features(const FeatureSource& source, int part, linear::ChunkSpan chunks, float* features) {
  HWY_DYNAMIC_DISPATCH(compute_features)(source, part, chunks, features);
}

HWY_EXPORT(add_features_gradient);
void add_features_gradient(const FeatureSource& source, int part, linear::ChunkSpan chunks,
                           const float* feature_gradient, float* estimate_gradient) {
  HWY_DYNAMIC_DISPATCH(add_features_gradient)(source, part, chunks, feature_gradient, estimate_gradient);
}

}  // namespace mendfield::gated
#endif
