#include "gauss/lattice_kernels.h"

#include <algorithm>
#include <array>

#include "gauss/simplex.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gauss/lattice_kernels.cpp"
#include <hwy/foreach_target.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::gauss::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;

namespace {

/// Covers a row of `stride` floats (see `row_stride`) with groups of up to four vectors, and calls
/// `Kernel::run<vectors>(d, first column, args...)` for each. A group stays in registers.
template <class Kernel, class D, class... Args>
HWY_INLINE void for_groups_of(D d, std::size_t stride, const Args&... args) {
  const std::size_t lanes = hn::Lanes(d);
  std::size_t first = 0;
  for (; first + 4 * lanes <= stride; first += 4 * lanes) Kernel::template run<4>(d, first, args...);
  const std::size_t rest = (stride - first) / lanes;
  if (rest == 3) Kernel::template run<3>(d, first, args...);
  if (rest == 2) Kernel::template run<2>(d, first, args...);
  if (rest == 1) Kernel::template run<1>(d, first, args...);
}

template <class Kernel, class... Args>
HWY_INLINE void for_column_groups(std::size_t stride, const Args&... args) {
  constexpr hn::CappedTag<float, 4> kQuad;
  if (stride == 1) return Kernel::template run<1>(hn::CappedTag<float, 1>(), 0, args...);
  if (stride == hn::MaxLanes(kQuad)) return Kernel::template run<1>(kQuad, 0, args...);
  for_groups_of<Kernel>(hn::CappedTag<float, 8>(), stride, args...);
}

constexpr std::size_t kLookAhead = 48;

/// kVectors vectors of a row, in registers.
template <int kVectors, class D>
struct Group {
  static constexpr std::size_t kLanes = hn::MaxLanes(D());
  static constexpr std::size_t kSize = kVectors * kLanes;
  std::array<hn::Vec<D>, kVectors> vectors;

  static HWY_INLINE Group zero() {
    Group group;
    for (auto& vector : group.vectors) vector = hn::Zero(D());
    return group;
  }
  static HWY_INLINE Group load(const float* row) {
    Group group;
    for (int v = 0; v < kVectors; ++v) group.vectors[v] = hn::Load(D(), row + v * kLanes);
    return group;
  }
  static HWY_INLINE void prefetch(const float* row) {
    __builtin_prefetch(row);
    if (kSize > kMaxLanes / 2) __builtin_prefetch(row + kSize - 1);
  }
  HWY_INLINE void store(float* row) const {
    for (int v = 0; v < kVectors; ++v) hn::Store(vectors[v], D(), row + v * kLanes);
  }
  [[nodiscard]] HWY_INLINE Group times(float factor) const {
    Group group;
    for (int v = 0; v < kVectors; ++v) group.vectors[v] = vectors[v] * hn::Set(D(), factor);
    return group;
  }
  [[nodiscard]] HWY_INLINE Group plus(float factor, const Group& other) const {
    Group group;
    for (int v = 0; v < kVectors; ++v) {
      group.vectors[v] = hn::MulAdd(hn::Set(D(), factor), other.vectors[v], vectors[v]);
    }
    return group;
  }
};

/// Where each corner's slot 0 is, in scratch memory that holds `size` floats per slot.
std::array<float*, kMaxFeatureDimensions + 1> corner_origins(const TileCorners& tile, std::size_t size,
                                                             float* slots) {
  std::array<float*, kMaxFeatureDimensions + 1> origins{};
  for (int k = 0; k < tile.corners; ++k)
    origins[k] = slots + (tile.first_slot[k] - tile.first_slot[0]) * size;
  return origins;
}

/// Calls `Loop::run<corners>`, with 0 for a count that is not one of the common ones, which are unrolled.
template <class Loop, class... Args>
HWY_INLINE void with_corner_count(int corners, const Args&... args) {
  if (corners == 3) return Loop::template run<3>(args...);
  if (corners == 6) return Loop::template run<6>(args...);
  Loop::template run<0>(args...);
}

template <class G>
struct SplatPoints {
  static HWY_INLINE void add(const TileCorners& tile, int corners, float* const* origins, int point,
                             const G& value) {
    std::size_t at = corner_index(point, 0, corners);
    for (int k = 0; k < corners; ++k, at += kMaxLanes) {
      float* slot = origins[k] + tile.slots[at] * G::kSize;
      G::load(slot).plus(tile.weights[at], value).store(slot);
    }
  }

  template <int kCorners>
  static void run(TileCorners tile, const float* gains, const float* points, std::size_t stride,
                  float* slots) {
    const int corners = kCorners > 0 ? kCorners : tile.corners;
    const auto origins = corner_origins(tile, G::kSize, slots);
    // Neighbours often share a slot and wait for each other's sum, so the tile's two halves take turns.
    const int half = tile.count / 2;
    for (int i = 0, j = half; i < half; ++i, ++j) {
      add(tile, corners, origins.data(), i, G::load(points + i * stride).times(gains[i]));
      add(tile, corners, origins.data(), j, G::load(points + j * stride).times(gains[j]));
    }
    if (const int last = 2 * half; last < tile.count)
      add(tile, corners, origins.data(), last, G::load(points + last * stride).times(gains[last]));
  }
};

struct Splat {
  template <int kVectors, class D>
  static void run(D /*d*/, std::size_t first, const TileCorners& tile, const int* row_of_slot,
                  const float* gains, const float* points, std::size_t stride, float* slots, float* rows) {
    using G = Group<kVectors, D>;
    const std::size_t count = tile.slot_count();
    std::fill_n(slots, count * G::kSize, 0.0F);
    with_corner_count<SplatPoints<G>>(tile.corners, tile, gains, points + first, stride, slots);
    for (std::size_t slot = 0; slot < count; ++slot) {
      G::prefetch(rows + first + row_of_slot[std::min(slot + kLookAhead, count - 1)] * stride);
      G::load(slots + slot * G::kSize).store(rows + first + row_of_slot[slot] * stride);
    }
  }
};

template <class G>
struct SlicePoints {
  template <int kCorners>
  static void run(TileCorners tile, const float* gains, float weight, float* slots, std::size_t stride,
                  float* points) {
    const int corners = kCorners > 0 ? kCorners : tile.corners;
    const auto origins = corner_origins(tile, G::kSize, slots);
    for (int i = 0; i < tile.count; ++i) {
      G sum = G::zero();
      std::size_t at = corner_index(i, 0, corners);
      for (int k = 0; k < corners; ++k, at += kMaxLanes) {
        sum = sum.plus(tile.weights[at], G::load(origins[k] + tile.slots[at] * G::kSize));
      }
      G::load(points + i * stride).plus(weight * gains[i], sum).store(points + i * stride);
    }
  }
};

void slice_one_channel(TileCorners tile, const float* gains, float weight, float* slots, float* points) {
  constexpr Floats kFloats;
  constexpr hn::RebindToSigned<Floats> kIndices;
  const auto origins = corner_origins(tile, 1, slots);
  for (int i = 0; i < tile.count; i += static_cast<int>(hn::Lanes(kFloats))) {
    auto sum = hn::Zero(kFloats);
    std::size_t at = corner_index(i, 0, tile.corners);
    for (int k = 0; k < tile.corners; ++k, at += kMaxLanes) {
      const auto slot =
          hn::PromoteTo(kIndices, hn::LoadU(hn::Rebind<std::uint16_t, Floats>(), tile.slots + at));
      sum = hn::MulAdd(hn::Load(kFloats, tile.weights + at), hn::GatherIndex(kFloats, origins[k], slot), sum);
    }
    const auto gain = hn::Set(kFloats, weight) * hn::LoadU(kFloats, gains + i);
    hn::StoreU(hn::MulAdd(gain, sum, hn::LoadU(kFloats, points + i)), kFloats, points + i);
  }
}

struct Blur {
  template <int kVectors, class D>
  static void run(D /*d*/, std::size_t first, std::span<const Link> links, std::size_t stride, float* rows) {
    using G = Group<kVectors, D>;
    static constexpr std::array<float, 2> kTap = {0, 0.5F};
    if (links.empty()) return;
    rows += first;
    const std::size_t last = links.size() - 1;
    float* row = rows + links[0] / 2 * stride;
    G current = G::load(row);
    G blurred = current;
    for (std::size_t i = 0; i < last; ++i) {
      G::prefetch(rows + links[std::min(i + kLookAhead, last)] / 2 * stride);
      const float tap = kTap[links[i] % 2];
      float* next_row = rows + links[i + 1] / 2 * stride;
      const G next = G::load(next_row);
      blurred.plus(tap, next).store(row);
      blurred = next.plus(tap, current);
      current = next;
      row = next_row;
    }
    blurred.store(row);
  }
};

struct Slice {
  template <int kVectors, class D>
  static void run(D d, std::size_t first, const TileCorners& tile, const Patch& patch, const float* gains,
                  float weight, const float* rows, std::size_t stride, float* slots, float* points) {
    using G = Group<kVectors, D>;
    const int* vertices = patch.vertices.data();
    const std::size_t count = patch.vertices.size();
    for (std::size_t slot = 0; slot < count; ++slot) {
      G::prefetch(rows + first + vertices[std::min(slot + kLookAhead, count - 1)] * stride);
      G::load(rows + first + vertices[slot] * stride).store(slots + slot * G::kSize);
    }
    for (const Chains& chains : patch.chains) Blur::run<kVectors>(d, 0, chains.all(), G::kSize, slots);
    if (stride == 1) return slice_one_channel(tile, gains, weight, slots, points);
    with_corner_count<SlicePoints<G>>(tile.corners, tile, gains, weight, slots, stride, points + first);
  }
};

struct AddParts {
  template <int kVectors, class D>
  static void run(D /*d*/, std::size_t first, std::span<const SharedVertex> vertices, const int* row_of_part,
                  std::size_t stride, float* rows) {
    using G = Group<kVectors, D>;
    rows += first;
    const std::size_t last = vertices.back().end_part - 1;
    for (std::size_t i = 0; i < vertices.size(); ++i) {
      const auto [vertex, first_part, end_part] = vertices[i];
      G::prefetch(rows + vertices[std::min(i + kLookAhead / 2, vertices.size() - 1)].vertex * stride);
      G sum = G::zero();
      for (int part = first_part; part < end_part; ++part) {
        G::prefetch(rows + row_of_part[std::min(part + kLookAhead, last)] * stride);
        sum = sum.plus(1, G::load(rows + row_of_part[part] * stride));
      }
      sum.store(rows + vertex * stride);
    }
  }
};

void splat_to_rows(const TileCorners& tile, const int* row_of_slot, const float* gains, const float* points,
                   std::size_t stride, float* slots, float* rows) {
  for_column_groups<Splat>(stride, tile, row_of_slot, gains, points, stride, slots, rows);
}

void slice(const TileCorners& tile, const Patch& patch, const float* gains, float weight, const float* rows,
           std::size_t stride, float* slots, float* points) {
  for_column_groups<Slice>(stride, tile, patch, gains, weight, rows, stride, slots, points);
}

void add(std::span<const SharedVertex> vertices, const int* row_of_part, std::size_t stride, float* rows) {
  for_column_groups<AddParts>(stride, vertices, row_of_part, stride, rows);
}

void blur(std::span<const Link> links, std::size_t stride, float* rows) {
  for_column_groups<Blur>(stride, links, stride, rows);
}

}  // namespace
}  // namespace mendfield::gauss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::gauss {

HWY_EXPORT(splat_to_rows);
HWY_EXPORT(slice);
HWY_EXPORT(add);
HWY_EXPORT(blur);

void splat_tile(const TileCorners& tile, const int* row_of_slot, const float* gains, const float* points,
                std::size_t stride, float* slots, float* rows) {
  HWY_DYNAMIC_DISPATCH(splat_to_rows)(tile, row_of_slot, gains, points, stride, slots, rows);
}

void slice_tile(const TileCorners& tile, const Patch& patch, const float* gains, float weight,
                const float* rows, std::size_t stride, float* slots, float* points) {
  HWY_DYNAMIC_DISPATCH(slice)(tile, patch, gains, weight, rows, stride, slots, points);
}

void add_parts(std::span<const SharedVertex> vertices, const int* row_of_part, std::size_t stride,
               float* rows) {
  HWY_DYNAMIC_DISPATCH(add)(vertices, row_of_part, stride, rows);
}

void blur_chains(std::span<const Link> links, std::size_t stride, float* rows) {
  HWY_DYNAMIC_DISPATCH(blur)(links, stride, rows);
}

}  // namespace mendfield::gauss
#endif
