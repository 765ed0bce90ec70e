#include "depth/readings.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"

namespace mendfield::depth {

LevelScale fit_scale(Pixels<const float> values, const ValueRange& range, Offset size,
                     const DepthOptions& options) {
  // A coarse pixel is a mean of distances, not of their inverses, and noise is Gaussian in distance too.
  const bool prefer_inverse = size == values.size && options.noise.value_or(0) <= 0.1 * range.least;
  return {std::span(&values(0, 0), values.count()), range, options.kind, prefer_inverse};
}

LevelScale to_levels(const Readings& readings, Offset size, const DepthOptions& options,
                     linear::Measurements& out) {
  const Pixels<const float> values = readings.values;
  const Pixels<const float> noise = readings.noise;
  const LevelScale scale = fit_scale(values, readings.survey.range, size, options);
  out.size = size;
  out.footprint = shape_of(options.footprint);
  out.values.assign(values.size.y, values.size.x);
  out.precision.assign(values.size.y, values.size.x);
  parallel_rows(values.size.y, values.size.x, [&, scale](int y) {
    const float* in = &values(y, 0);
    float* levels = out.values.row(y);
    float* precision = out.precision.row(y);
    for (int x = 0; x < values.size.x; ++x) {
      // Far beyond any real scene, yet small enough to square.
      levels[x] = std::isnan(in[x]) ? 0 : std::clamp(scale.to_level(in[x]), -1e6F, 1e6F);
      precision[x] = std::isnan(in[x]) ? 0 : linear::kExact;
    }
    for (int x = 0; noise && x < values.size.x; ++x) {
      if (precision[x] > 0) precision[x] = linear::noisy_precision(noise(y, x) / scale.unit_per_level(in[x]));
    }
  });
  return scale;
}

}  // namespace mendfield::depth
