#include "gated/gated_energy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gated/gated_energy.cpp"
#include <hwy/foreach_target.h>

#include "gated/contrast-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::gated::HWY_NAMESPACE {

using linear::kParts;
using linear::Offset;

constexpr float kLogWeightLimit = 6;
constexpr float kOutputScale = 0.25F;

/// The edges that one part's pixels own in one direction. Ends are indexed by cell.
class Edges {
 public:
  Edges(const EdgeSource& source, const linear::Stencil& stencil, int part, int d)
      : scene(source.scene),
        direction(kDirections[d]),
        earlier(source.earlier),
        step_weight(source.trusts_steps ? -2 : 0),
        length_term(d % 2 == 0 ? 0 : -std::numbers::ln2_v<float>) {
    const Offset p = linear::corner_of(part);
    ends = {scene.grid.at(p), scene.grid.at(p + direction)};
    end_cells = {0, scene.grid.cell_shift(p + direction)};
    coupling = stencil.coupling({0, p}, {0, p + direction});
    for (int k = 0; k < kOutputCount; ++k) outputs[k] = source.outputs[k];
  }

  HWY_INLINE Vector step(const float* plane, int i) const {
    return load(plane + ends[1] + i) - load(plane + ends[0] + i);
  }
  HWY_INLINE Vector both_ends(int output, int i) const {
    return load(outputs[output] + ends[0] + i) + load(outputs[output] + ends[1] + i);
  }
  HWY_INLINE Vector along(Vector y, Vector x) const {
    return hn::MulAdd(y, splat(static_cast<float>(direction.y)), x * splat(static_cast<float>(direction.x)));
  }
  HWY_INLINE Vector slope(int end, int i) const {
    return along(load(scene.cell_slope[0] + end_cells[end] + i),
                 load(scene.cell_slope[1] + end_cells[end] + i));
  }
  HWY_INLINE Vector target(int i) const {
    Vector sum = hn::MulAdd(both_ends(kKeep, i), step(earlier, i),
                            along(both_ends(kTilts, i), both_ends(kTilts + 1, i)));
    sum *= splat(kOutputScale);
    for (int end = 0; end < 2; ++end)
      sum = hn::MulAdd(slope(end, i), load(outputs[kGain] + ends[end] + i) + splat(1), sum);
    return sum * splat(0.5F);
  }

  ScenePlanes scene;
  Offset direction;
  const float* earlier;
  float step_weight;
  float length_term;
  std::array<std::ptrdiff_t, 2> ends{};
  std::array<int, 2> end_cells{};
  float* coupling = nullptr;
  std::array<float*, kOutputCount> outputs{};
};

void assemble_edges(const EdgeSource& source, linear::ChunkSpan chunks, const linear::Stencil& stencil) {
  for (int k = 0; k < kParts * 4; ++k) {
    const int d = k % 4;
    const Edges edges(source, stencil, k / 4, d);
    float* own_logits = edges.outputs[kLogits + d] + edges.ends[0];
    const float* other_logits = edges.outputs[kLogits + d + 4] + edges.ends[1];
    for (const int i : Vectors(chunks)) {
      const std::ptrdiff_t p = edges.ends[0] + i;
      const std::ptrdiff_t q = edges.ends[1] + i;
      const Vector step = edges.step(edges.earlier, i);
      Vector logit = load(own_logits + i) + load(other_logits + i) + splat(edges.length_term);
      logit = hn::MulAdd(colour_contrast(colour_distance(edges.scene, p, q)), splat(-1.5F), logit);
      logit = hn::MulAdd(step_size(step), splat(edges.step_weight), logit);
      logit /= hn::Sqrt(hn::MulAdd(logit * logit, splat(1 / (kLogWeightLimit * kLogWeightLimit)), splat(1)));
      const Vector weight = fast_exp(logit) * load(edges.scene.inside + p) * load(edges.scene.inside + q);
      store(weight, edges.coupling + i);
      store(weight * (step - edges.target(i)), own_logits + i);
    }
  }
}

void add_edges_gradient(const EdgeSource& source, linear::ChunkSpan chunks, const linear::Stencil& stencil,
                        const EdgeGradients& gradients) {
  const linear::Planes& out = gradients.outputs;
  for (int k = 0; k < kParts * 4; ++k) {
    const int d = k % 4;
    const Edges edges(source, stencil, k / 4, d);
    for (const int i : Vectors(chunks)) {
      // By the implicit function theorem, dL/dt = w Dy and dL/dw = -Dy (Dx - t), with y the adjoint.
      const Vector weight = load(edges.coupling + i);
      const Vector by_target = weight * edges.step(gradients.adjoint, i);
      const Vector squashed = fast_log(weight + splat(1e-20F)) * splat(1 / kLogWeightLimit);
      const Vector room = hn::Max(hn::NegMulAdd(squashed, squashed, splat(1)), splat(0));
      const Vector by_logit =
          by_target * (edges.target(i) - edges.step(gradients.solution, i)) * room * hn::Sqrt(room);

      const Vector step = edges.step(edges.earlier, i);
      const Vector by_output = by_target * splat(0.5F * kOutputScale);
      const Vector by_step =
          by_output * edges.both_ends(kKeep, i) + by_logit * splat(edges.step_weight) * step_size_slope(step);
      for (int end = 0; end < 2; ++end) {
        const std::ptrdiff_t pixel = edges.ends[end] + i;
        add_to(by_logit, out[kLogits + d + 4 * end] + pixel);
        add_to(edges.along(by_output, splat(0)), out[kTilts] + pixel);
        add_to(edges.along(splat(0), by_output), out[kTilts + 1] + pixel);
        add_to(by_target * splat(0.5F) * edges.slope(end, i), out[kGain] + pixel);
        add_to(by_output * step, out[kKeep] + pixel);
        add_to(end == 0 ? hn::Neg(by_step) : by_step, gradients.earlier + pixel);
      }
    }
  }
}

void sum_squared_steps(const linear::Stencil& stencil, linear::ChunkSpan chunks, const float* x, float* out) {
  for (int part = 0; part < kParts; ++part) {
    const linear::Site p = linear::Stencil::site_of(part);
    std::array<const float*, 8> weights{};
    std::array<const float*, 8> neighbours{};
    for (int d = 0; d < 8; ++d) {
      weights[d] = stencil.coupling(p, {0, p.pixel + kDirections[d]});
      neighbours[d] = x + stencil.at({0, p.pixel + kDirections[d]});
    }
    const std::ptrdiff_t first = stencil.at(p);
    for (const int i : Vectors(chunks)) {
      Vector sum = splat(0);
      for (int d = 0; d < 8; ++d) {
        const Vector step = load(neighbours[d] + i) - load(x + first + i);
        sum = hn::MulAdd(load(weights[d] + i), step * step, sum);
      }
      store(sum, out + first + i);
    }
  }
}

void clamp_overshoot(const ScenePlanes& scene, int part, linear::ChunkSpan chunks, float* x) {
  const Offset corner = linear::corner_of(part);
  const std::ptrdiff_t p = scene.grid.at(corner);
  for (int d = 0; d < 4; ++d) {
    const std::ptrdiff_t ahead = scene.grid.at(corner + kDirections[d]);
    const std::ptrdiff_t behind = scene.grid.at(corner - kDirections[d]);
    for (const int i : Vectors(chunks)) {
      const Vector value = load(x + p + i);
      const Vector low = hn::Min(load(x + ahead + i), load(x + behind + i));
      const Vector high = hn::Max(load(x + ahead + i), load(x + behind + i));
      const Vector clamped = hn::Min(hn::Max(value, low), high);
      const Vector applies =
          load(scene.free + p + i) * load(scene.inside + ahead + i) * load(scene.inside + behind + i);
      store(hn::IfThenElse(splat(2) * hn::Abs(clamped - value) < applies * (high - low), clamped, value),
            x + p + i);
    }
  }
}

}  // namespace mendfield::gated::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::gated {

HWY_EXPORT(assemble_edges);
void assemble_edges(const EdgeSource& source, linear::ChunkSpan chunks, const linear::Stencil& stencil) {
  HWY_DYNAMIC_DISPATCH(assemble_edges)(source, chunks, stencil);
}

HWY_EXPORT(add_edges_gradient);
void add_edges_gradient(const EdgeSource& source, linear::ChunkSpan chunks, const linear::Stencil& stencil,
                        const EdgeGradients& gradients) {
  HWY_DYNAMIC_DISPATCH(add_edges_gradient)(source, chunks, stencil, gradients);
}

HWY_EXPORT(clamp_overshoot);
void clamp_overshoot(const ScenePlanes& scene, int part, linear::ChunkSpan chunks, float* x) {
  HWY_DYNAMIC_DISPATCH(clamp_overshoot)(scene, part, chunks, x);
}

HWY_EXPORT(sum_squared_steps);
void sum_squared_steps(const linear::Stencil& stencil, linear::ChunkSpan chunks, const float* x, float* out) {
  HWY_DYNAMIC_DISPATCH(sum_squared_steps)(stencil, chunks, x, out);
}

}  // namespace mendfield::gated
#endif
