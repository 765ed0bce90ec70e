#include "linear/kernels.h"

#include <algorithm>

#include "linear/program.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linear/kernels.cpp"
#include <hwy/foreach_target.h>

#include "compute/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::linear::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;

template <Form form>
HWY_INLINE Vector accumulate(const Term& term, std::ptrdiff_t i, Vector centre, Vector sum) {
  const Vector a = load(term.a + i);
  if constexpr (form == Form::scaled) return hn::MulAdd(a, splat(term.factor), sum);
  if constexpr (form == Form::magnitude) return hn::Abs(a) + sum;
  if constexpr (form == Form::product) return hn::MulAdd(a, load(term.b + i), sum);
  if constexpr (form == Form::triple) return hn::MulAdd(a * load(term.b + i), load(term.c + i), sum);
  if constexpr (form == Form::difference) return hn::MulAdd(a, centre - load(term.b + i), sum);
}

/// Several chunks at once share the reads of each term and hide the additions' latency.
template <Form form, int count>
HWY_INLINE void run_chunks(const Step& step, std::span<const Term> terms, const int* chunks) {
  constexpr int kPerChunk = kChunk / kLanes;
  constexpr int kCount = count * kPerChunk;
  std::ptrdiff_t firsts[count];
  std::copy_n(chunks, count, firsts);
  const auto cell = [&](int k) { return firsts[k / kPerChunk] + k % kPerChunk * kLanes; };
  Vector sums[kCount];
  Vector centres[kCount];
  for (int k = 0; k < kCount; ++k) {
    centres[k] = form == Form::difference ? load(step.centre + cell(k)) : splat(1);
    sums[k] = step.base != nullptr ? load(step.base + cell(k)) * centres[k] : splat(0);
  }
  for (const Term& term : terms) {
    for (int k = 0; k < kCount; ++k) sums[k] = accumulate<form>(term, cell(k), centres[k], sums[k]);
  }
  for (int k = 0; k < kCount; ++k)
    store(step.scale != nullptr ? sums[k] * load(step.scale + cell(k)) : sums[k], step.out + cell(k));
}

template <Form form>
void run_form(const Step step, std::span<const Term> terms, ChunkSpan chunks) {
  // As many as fit in the registers.
  constexpr int kTogether = std::clamp<int>((form == Form::difference ? 4 : 8) * kLanes / kChunk, 1, 4);
  std::size_t i = 0;
  for (; i + kTogether <= chunks.size(); i += kTogether) run_chunks<form, kTogether>(step, terms, &chunks[i]);
  for (; i < chunks.size(); ++i) run_chunks<form, 1>(step, terms, &chunks[i]);
}

void run_step(const Step& step, std::span<const Term> terms, ChunkSpan chunks) {
  switch (step.form) {  // clang-format off
    case Form::scaled: return run_form<Form::scaled>(step, terms, chunks);
    case Form::magnitude: return run_form<Form::magnitude>(step, terms, chunks);
    case Form::product: return run_form<Form::product>(step, terms, chunks);
    case Form::triple: return run_form<Form::triple>(step, terms, chunks);
    case Form::difference: return run_form<Form::difference>(step, terms, chunks);
  }  // clang-format on
}

double dot(const Cells& cells, const float* a, const float* b) {
  double total = 0;
  for (int part = 0; part < cells.parts; ++part, a += cells.part_size, b += cells.part_size) {
    // Two sums hide half of the multiply-add's latency.
    Vector sum = splat(0);
    Vector other = splat(0);
    for (const int i : Vectors(cells.chunks)) {
      const Vector next = hn::MulAdd(load(a + i), load(b + i), other);
      other = sum;
      sum = next;
    }
    total += sum_of_lanes(sum + other);
  }
  return total;
}

double weighted_distance(const Cells& cells, const float* weight, const float* a, const float* b) {
  double total = 0;
  for (std::ptrdiff_t part = 0; part < cells.parts * cells.part_size; part += cells.part_size) {
    Vector sum = splat(0);
    for (const int i : Vectors(cells.chunks)) {
      const Vector step = load(a + part + i) - load(b + part + i);
      sum = hn::MulAdd(load(weight + part + i), step * step, sum);
    }
    total += sum_of_lanes(sum);
  }
  return total;
}

void scale_by_root(const Cells& cells, const float* x, float* y) {
  for (int part = 0; part < cells.parts; ++part, x += cells.part_size, y += cells.part_size) {
    for (const int i : Vectors(cells.chunks)) store(load(y + i) * hn::Sqrt(load(x + i)), y + i);
  }
}

void blend(const Cells& cells, float a, const float* x, float b, float* y) {
  for (int part = 0; part < cells.parts; ++part, x += cells.part_size, y += cells.part_size) {
    for (const int i : Vectors(cells.chunks)) {
      const Vector kept = b == 0 ? splat(0) : splat(b) * load(y + i);
      store(hn::MulAdd(splat(a), load(x + i), kept), y + i);
    }
  }
}

void masked_reciprocal(const Cells& cells, const float* mask, const float* x, float* out) {
  for (std::ptrdiff_t part = 0; part < cells.parts * cells.part_size; part += cells.part_size) {
    for (const int i : Vectors(cells.chunks)) {
      store(load(mask + part + i) / hn::Max(hn::Abs(load(x + part + i)), splat(kTiny)), out + part + i);
    }
  }
}

namespace lanes = compute::HWY_NAMESPACE::lanes;
using lanes::Lanes, lanes::load_lanes, lanes::mad, lanes::max, lanes::min, lanes::store_lanes;
#include "linear/interpolation-inl.h"

void edge_weights(ChunkSpan chunks, const EdgeWeights& kernel) {
  for (const int i : Vectors(chunks)) interpolate(kernel, i);
}

void centre_weights(ChunkSpan chunks, const CentreWeights& kernel) {
  for (const int i : Vectors(chunks)) interpolate(kernel, i);
}

void apply_tiles(std::span<const MapTile> tiles, const float* weights, const float* in, int outputs,
                 float* out) {
  constexpr hn::CappedTag<float, kTileWidth> kTag;
  for (const auto [first_input, inputs] : tiles) {
    const float* input = in + first_input;
    std::array<float, kTileWidth> last;  // NOLINT(*-member-init)
    float* sums = outputs >= kTileWidth ? out : last.data();
    for (std::size_t lane = 0; lane < kTileWidth; lane += hn::MaxLanes(kTag)) {
      const auto add = [&](std::ptrdiff_t k, auto sum) HWY_ATTR {
        return hn::MulAdd(hn::Set(kTag, input[k]), hn::LoadU(kTag, weights + k * kTileWidth + lane), sum);
      };
      // Two sums hide half of the multiply-add's latency.
      auto even = hn::Zero(kTag);
      auto odd = inputs % 2 != 0 ? add(inputs - 1, even) : even;
      for (int k = 0; k + 1 < inputs; k += 2) {
        even = add(k, even);
        odd = add(k + 1, odd);
      }
      hn::StoreU(even + odd, kTag, sums + lane);
    }
    if (outputs < kTileWidth) return void(std::copy_n(last.data(), outputs, out));
    weights += std::ptrdiff_t{inputs} * kTileWidth;
    out += kTileWidth;
    outputs -= kTileWidth;
  }
}

void add_row(float factor, const float* weights, const float* row, int count, float* out) {
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Vector scale = weights != nullptr ? splat(factor) * load(weights + i) : splat(factor);
    store(hn::MulAdd(scale, load(row + i), load(out + i)), out + i);
  }
  for (; i < count; ++i) out[i] += factor * (weights != nullptr ? weights[i] : 1) * row[i];
}

void add_chunks(float factor, const float* weights, const float* row, ChunkSpan chunks, int origin,
                float* out) {
  for (const int cell : Vectors(chunks)) {
    const int i = cell - origin;
    const Vector scale = weights != nullptr ? splat(factor) * load(weights + i) : splat(factor);
    store(hn::MulAdd(scale, load(row + i), load(out + i)), out + i);
  }
}

}  // namespace mendfield::linear::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::linear {

HWY_EXPORT(run_step);
void run_step(const Step& step, std::span<const Term> terms, ChunkSpan chunks) {
  HWY_DYNAMIC_DISPATCH(run_step)(step, terms, chunks);
}

HWY_EXPORT(dot);
double dot(const Cells& cells, const float* a, const float* b) {
  return HWY_DYNAMIC_DISPATCH(dot)(cells, a, b);
}

HWY_EXPORT(weighted_distance);
double weighted_distance(const Cells& cells, const float* weight, const float* a, const float* b) {
  return HWY_DYNAMIC_DISPATCH(weighted_distance)(cells, weight, a, b);
}

HWY_EXPORT(scale_by_root);
void scale_by_root(const Cells& cells, const float* x, float* y) {
  HWY_DYNAMIC_DISPATCH(scale_by_root)(cells, x, y);
}

HWY_EXPORT(blend);
void blend(const Cells& cells, float a, const float* x, float b, float* y) {
  HWY_DYNAMIC_DISPATCH(blend)(cells, a, x, b, y);
}

HWY_EXPORT(masked_reciprocal);
void masked_reciprocal(const Cells& cells, const float* mask, const float* x, float* out) {
  HWY_DYNAMIC_DISPATCH(masked_reciprocal)(cells, mask, x, out);
}

HWY_EXPORT(edge_weights);
void run_cells(ChunkSpan chunks, const EdgeWeights& kernel) {
  HWY_DYNAMIC_DISPATCH(edge_weights)(chunks, kernel);
}

HWY_EXPORT(centre_weights);
void run_cells(ChunkSpan chunks, const CentreWeights& kernel) {
  HWY_DYNAMIC_DISPATCH(centre_weights)(chunks, kernel);
}

HWY_EXPORT(apply_tiles);
void apply_tiles(std::span<const MapTile> tiles, const float* weights, const float* in, int outputs,
                 float* out) {
  HWY_DYNAMIC_DISPATCH(apply_tiles)(tiles, weights, in, outputs, out);
}

HWY_EXPORT(add_chunks);
void add_chunks(float factor, const float* weights, const float* row, ChunkSpan chunks, int origin,
                float* out) {
  HWY_DYNAMIC_DISPATCH(add_chunks)(factor, weights, row, chunks, origin, out);
}

HWY_EXPORT(add_row);
void add_row(float factor, const float* weights, const float* row, int count, float* out) {
  HWY_DYNAMIC_DISPATCH(add_row)(factor, weights, row, count, out);
}

}  // namespace mendfield::linear
#endif
