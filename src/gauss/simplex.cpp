#include "gauss/simplex.h"

#include <array>
#include <cmath>

#include "core/random.h"
#include "mendfield/filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gauss/simplex.cpp"
#include <hwy/foreach_target.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::gauss::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;

namespace {

constexpr Floats kFloats;
constexpr hn::RebindToUnsigned<Floats> kWords;
using Coordinates = std::array<hn::Vec<Floats>, kMaxFeatureDimensions + 1>;

/// Maps features onto the plane of R^(d + 1) whose coordinates sum to zero.
void elevate(const float* features, std::size_t plane_size, std::span<const float> scales,
             Coordinates& point) {
  auto sum = hn::Zero(kFloats);
  for (std::size_t j = scales.size(); j > 0; --j) {
    const auto scaled = hn::Load(kFloats, features + (j - 1) * plane_size) * hn::Set(kFloats, scales[j - 1]);
    point[j] = sum - hn::Set(kFloats, static_cast<float>(j)) * scaled;
    sum += scaled;
  }
  point[0] = sum;
}

/// Finds corner 0, in units of d + 1, and each coordinate's rank among the residuals, the largest first.
/// `point` becomes the residuals in that unit.
void round_to_lattice(int corners, Coordinates& point, Coordinates& origin, Coordinates& rank) {
  const auto one = hn::Set(kFloats, 1);
  const auto period = hn::Set(kFloats, static_cast<float>(corners));
  const auto inverse_period = one / period;
  auto excess = hn::Zero(kFloats);
  for (int a = 0; a < corners; ++a) {
    origin[a] = hn::Round(point[a] * inverse_period);
    excess += origin[a];
  }
  for (int a = 0; a < corners; ++a) rank[a] = excess;
  for (int a = 0; a < corners; ++a) {
    const auto residual = point[a] - origin[a] * period;
    for (int b = a + 1; b < corners; ++b) {
      const auto behind = hn::IfThenElseZero(residual < point[b] - origin[b] * period, one);
      rank[a] += behind;
      rank[b] += one - behind;
    }
    // Ranks that fell outside [0, d] mark the coordinates that must move for the origin to sum to zero.
    const auto move =
        hn::IfThenElseZero(rank[a] < hn::Zero(kFloats), one) - hn::IfThenElseZero(rank[a] >= period, one);
    rank[a] += move * period;
    origin[a] += move;
    point[a] = (point[a] - origin[a] * period) * inverse_period;
  }
}

void locate(const float* features, std::size_t plane_size, int count, std::span<const VertexKey> steps,
            VertexKey* keys, float* weights) {
  const int corners = static_cast<int>(steps.size());
  const std::vector<float> scales = elevation_scales(corners - 1);

  Coordinates residual;
  Coordinates origin;
  Coordinates rank;
  for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(kFloats))) {
    elevate(features + i, plane_size, scales, residual);
    round_to_lattice(corners, residual, origin, rank);
    auto low = hn::Zero(kWords);
    auto high = hn::Zero(kWords);
    for (int a = 0; a < corners; ++a) {
      const auto whole = hn::BitCast(kWords, hn::ConvertTo(hn::RebindToSigned<Floats>(), origin[a]));
      low -= whole * hn::Set(kWords, steps[a].low);
      high -= whole * hn::Set(kWords, steps[a].high);
    }
    // The gaps between the sorted residuals are the weights, and their order is the walk round the corners.
    auto below = hn::Zero(kFloats);
    for (int k = 0; k < corners; ++k) {
      hn::StoreInterleaved2(low, high, kWords, &keys[k * plane_size + i].low);
      auto sorted = hn::Zero(kFloats);
      for (int a = 0; a < corners; ++a) {
        const auto next = rank[a] == hn::Set(kFloats, static_cast<float>(corners - 1 - k));
        sorted = hn::IfThenElse(next, residual[a], sorted);
        low += hn::IfThenElseZero(hn::RebindMask(kWords, next), hn::Set(kWords, steps[a].low));
        high += hn::IfThenElseZero(hn::RebindMask(kWords, next), hn::Set(kWords, steps[a].high));
      }
      hn::Store(sorted - below, kFloats, weights + corner_index(i, k, corners));
      below = sorted;
    }
    float* first = weights + corner_index(i, 0, corners);
    hn::Store(hn::Load(kFloats, first) + (hn::Set(kFloats, 1) - below), kFloats, first);
  }
}

}  // namespace
}  // namespace mendfield::gauss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::gauss {

HWY_EXPORT(locate);

std::vector<VertexKey> axis_steps(int dimensions) {
  Random random(0);
  const int axes = dimensions + 1;
  std::vector<VertexKey> steps(axes);
  VertexKey sum{0, 0};
  for (int axis = 0; axis < axes; ++axis) {
    VertexKey& step = steps[axis] = {random.bits(), random.bits()};
    if (axis >= axes / 2) step.high *= kFamilyCount;
    sum = sum + step;
  }
  steps.back().low -= sum.low;
  steps.front().high -= sum.high;
  return steps;
}

std::vector<float> elevation_scales(int dimensions) {
  const auto spread = static_cast<float>(std::sqrt(2.0 / 3.0) * (dimensions + 1));
  std::vector<float> scales;
  for (int j = 1; j <= dimensions; ++j)
    scales.push_back(static_cast<float>(1 / std::sqrt(j * (j + 1)) * spread));
  return scales;
}

float lattice_gain(int corners) { return 1 / (1 + std::ldexp(1.0F, 1 - corners)); }

void locate_simplices(const float* features, std::size_t plane_size, int count,
                      std::span<const VertexKey> steps, VertexKey* keys, float* weights) {
  HWY_DYNAMIC_DISPATCH(locate)(features, plane_size, count, steps, keys, weights);
}

}  // namespace mendfield::gauss
#endif
