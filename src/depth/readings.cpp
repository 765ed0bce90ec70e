#include "depth/readings.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"

namespace mendfield::depth {

LevelScale Readings::fit_scale(const ValueRange& range, Offset size, const DepthOptions& options) const {
  // A coarse pixel is a mean of distances, not of their inverses, and noise is Gaussian in distance too.
  const bool is_coarse = size != Offset{map.values.height(), map.values.width()};
  return {map.values, range, options.kind, !is_coarse && options.noise.value_or(0) <= 0.1 * range.least};
}

LevelScale Readings::to_levels(const ValueRange& range, linear::Offset size, const DepthOptions& options,
                               linear::Measurements& out) const {
  const Image<float>& values = map.values;
  const LevelScale scale = fit_scale(range, size, options);
  out.size = size;
  out.footprint = shape_of(options.footprint);
  if (out.measured_size() != linear::Offset{values.height(), values.width()}) {
    out.values.assign(values.height(), values.width());
    out.precision.assign(values.height(), values.width());
  }
  parallel_rows(values.height(), values.width(), [&, scale](int y) {
    const float* in = values.row(y);
    float* levels = out.values.row(y);
    float* precision = out.precision.row(y);
    for (int x = 0; x < values.width(); ++x) {
      // Far beyond any real scene, yet small enough to square.
      levels[x] = std::isnan(in[x]) ? 0 : std::clamp(scale.to_level(in[x]), -1e6F, 1e6F);
      precision[x] = std::isnan(in[x]) ? 0 : linear::kExact;
    }
    for (int x = 0; !noise.empty() && x < values.width(); ++x) {
      if (precision[x] > 0) precision[x] = linear::noisy_precision(noise(y, x) / scale.unit_per_level(in[x]));
    }
  });
  return scale;
}

}  // namespace mendfield::depth
