// The lattice's inner loops, over rows of `stride` floats. Channels lie in SIMD lanes; with one channel,
// slicing puts points in lanes instead.
#pragma once

#include "gauss/lattice.h"

namespace mendfield::gauss {

/// The most floats of scratch memory that a slot needs: wider rows are done in several groups.
inline constexpr std::size_t kMaxSlotFloats = 32;

/// Spreads gains[i] * points[i] over the tile's slots, and stores slot s as the row `row_of_slot[s]`.
/// `slots` is scratch memory for the tile's slots.
void splat_tile(const TileCorners& tile, const int* row_of_slot, const float* gains, const float* points,
                std::size_t stride, float* slots, float* rows);

/// points[i] += weight * gains[i] * (the patch's rows, after its blur, interpolated at point i).
void slice_tile(const TileCorners& tile, const Patch& patch, const float* gains, float weight,
                const float* rows, std::size_t stride, float* slots, float* points);

/// Sets each vertex's row to the sum of its parts.
void add_parts(std::span<const SharedVertex> vertices, const int* row_of_part, std::size_t stride,
               float* rows);

/// Blurs whole chains in place with the taps (1/2, 1, 1/2).
void blur_chains(std::span<const Link> links, std::size_t stride, float* rows);

}  // namespace mendfield::gauss
