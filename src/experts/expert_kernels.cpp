#include "experts/expert_kernels.h"

#include <algorithm>

#include "core/philox.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "experts/expert_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/contrib/math/math-inl.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::experts::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;
using linear::Cells;
using linear::kChunk;
using linear::kParts;

/// The compiler vectorises this loop over a chunk's cells.
HWY_FLATTEN void fill_uniform(const Cells& cells, std::uint64_t key, std::uint32_t stream, float* out) {
  for (const int chunk : cells.chunks) {
    float words[kParts][kChunk];
#pragma GCC unroll 1
    for (int i = 0; i < kChunk; ++i) {
      const auto drawn = philox(key, {static_cast<std::uint32_t>(chunk + i), stream, 0, 1});
      for (int part = 0; part < kParts; ++part) {
        words[part][i] = (static_cast<float>(static_cast<int>(drawn[part] >> 9U)) + 0.5F) * 0x1p-23F;
      }
    }
    for (int part = 0; part < kParts; ++part)
      std::copy_n(words[part], kChunk, out + part * cells.part_size + chunk);
  }
}

void fill_normal(const Cells& cells, std::uint64_t key, std::uint32_t stream, float* out) {
  fill_uniform(cells, key, stream, out);
  for (int part = 0; part < kParts; part += 2) {
    float* first = out + part * cells.part_size;
    float* second = first + cells.part_size;
    for (const int i : Vectors(cells.chunks)) {
      const Vector radius = hn::Sqrt(hn::Abs(splat(2) * fast_log(load(first + i))));
      const Vector angle = load(second + i) * splat(2 * std::numbers::pi_v<float>);
      store(radius * hn::Cos(Floats{}, angle), first + i);
      store(radius * hn::Sin(Floats{}, angle), second + i);
    }
  }
}

/// Each scale's share of phi is `shares[j] / total`.
struct Posterior {
  HWY_INLINE Posterior(const Mixture& mixture, Vector squared_response) : total(splat(0)) {
    const Vector half_square = squared_response * splat(0.5F);
    Vector largest = splat(-3e38F);
    for (int j = 0; j < kScales; ++j) {
      shares[j] = hn::NegMulAdd(half_square, splat(mixture.precisions[j]), splat(mixture.log_peaks[j]));
      largest = hn::Max(largest, shares[j]);
    }
    for (Vector& share : shares) {
      share = fast_exp(hn::Max(share - largest, splat(-40)));
      total += share;
    }
    log_phi = largest + fast_log(total);
  }

  Vector shares[kScales];
  Vector total;
  Vector log_phi;
};

double draw_scales(const Cells& cells, const Mixture& mixture, const ExpertPlanes planes, float* normals) {
  double energy = 0;
  for (std::ptrdiff_t part = 0; part < kParts * cells.part_size; part += cells.part_size) {
    Vector log_sum = splat(0);
    for (const int cell : Vectors(cells.chunks)) {
      const std::ptrdiff_t i = part + cell;
      const Vector counts = load(planes.cliques + i);
      const Vector response = load(planes.force + i) * counts;
      const Posterior posterior(mixture, response * response);
      Vector left = load(planes.weight + i) * posterior.total;
      Vector weight = splat(mixture.precisions[0]);
      for (int j = 1; j < kScales; ++j) {
        left -= posterior.shares[j - 1];
        weight = hn::IfThenElse(left > splat(0), splat(mixture.precisions[j]), weight);
      }
      weight *= counts;
      store(weight, planes.weight + i);
      store(hn::Neg(weight * response), planes.force + i);
      store(load(normals + i) * hn::Sqrt(weight), normals + i);
      log_sum = hn::MulAdd(posterior.log_phi, counts, log_sum);
    }
    energy -= sum_of_lanes(log_sum);
  }
  return energy;
}

double average_scales(const Cells& cells, const Mixture& mixture, const ExpertPlanes planes, float softness,
                      std::array<double, kScales>* usage) {
  double energy = 0;
  for (std::ptrdiff_t part = 0; part < kParts * cells.part_size; part += cells.part_size) {
    Vector log_sum = splat(0);
    Vector used[kScales];
    for (Vector& sum : used) sum = splat(0);
    for (const int cell : Vectors(cells.chunks)) {
      const std::ptrdiff_t i = part + cell;
      const Vector counts = load(planes.cliques + i);
      const Vector response = load(planes.force + i) * counts;
      const Posterior posterior(mixture, hn::MulAdd(response, response, splat(softness)));
      const Vector per_share = counts / posterior.total;
      Vector weight = splat(0);
      for (int j = 0; j < kScales; ++j) {
        const Vector probability = posterior.shares[j] * per_share;
        used[j] += probability;
        weight = hn::MulAdd(probability, splat(mixture.precisions[j]), weight);
      }
      store(weight, planes.weight + i);
      store(hn::Neg(weight * response), planes.force + i);
      log_sum = hn::MulAdd(posterior.log_phi, counts, log_sum);
    }
    energy -= sum_of_lanes(log_sum);
    for (int j = 0; usage != nullptr && j < kScales; ++j) (*usage)[j] += sum_of_lanes(used[j]);
  }
  return energy;
}

}  // namespace mendfield::experts::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::experts {

HWY_EXPORT(fill_uniform);
void fill_uniform(const linear::Cells& cells, std::uint64_t key, std::uint32_t stream, float* out) {
  HWY_DYNAMIC_DISPATCH(fill_uniform)(cells, key, stream, out);
}

HWY_EXPORT(fill_normal);
void fill_normal(const linear::Cells& cells, std::uint64_t key, std::uint32_t stream, float* out) {
  HWY_DYNAMIC_DISPATCH(fill_normal)(cells, key, stream, out);
}

HWY_EXPORT(draw_scales);
double draw_scales(const linear::Cells& cells, const Mixture& mixture, const ExpertPlanes& planes,
                   float* normals) {
  return HWY_DYNAMIC_DISPATCH(draw_scales)(cells, mixture, planes, normals);
}

HWY_EXPORT(average_scales);
double average_scales(const linear::Cells& cells, const Mixture& mixture, const ExpertPlanes& planes,
                      float softness, std::array<double, kScales>* usage) {
  return HWY_DYNAMIC_DISPATCH(average_scales)(cells, mixture, planes, softness, usage);
}

}  // namespace mendfield::experts
#endif
