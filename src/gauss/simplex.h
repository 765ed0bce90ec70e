// Finds the simplex of the permutohedral lattice that holds each point.
//
// In d dimensions the lattice has d + 1 axes e_a = (1, ..., 1) - (d + 1) unit_a, which sum to zero. The
// vertex sum of n_a e_a has the key sum of n_a M_a, for fixed random M_a that sum to zero too. So a key has
// 64 bits in any dimension, and a neighbour's key is one addition away. Among V vertices two share a key
// with a probability near V^2 / 2^65, and are then treated as one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compute/aligned.h"

namespace mendfield::gauss {

/// Steps along the later half of the axes keep a vertex in its family, which is some bits of its key. They
/// leave the first features alone, so on an image a family is the vertices at one position.
inline constexpr std::uint32_t kFamilyCount = 512;

/// Two sums modulo 2^32, since 32-bit lanes are what SIMD multiplies.
struct VertexKey {
  std::uint32_t low;
  std::uint32_t high;

  static constexpr VertexKey of(std::uint64_t bits) {
    return {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32U)};
  }
  constexpr VertexKey operator*(int steps) const { return {low * steps, high * steps}; }
  constexpr VertexKey operator+(VertexKey step) const { return {low + step.low, high + step.high}; }
  [[nodiscard]] constexpr std::uint64_t bits() const { return std::uint64_t{high} << 32U | low; }
  bool operator==(VertexKey other) const { return bits() == other.bits(); }
  [[nodiscard]] std::uint32_t family() const { return high % kFamilyCount; }
  /// In [0, 2^table_bits).
  [[nodiscard]] std::size_t hash(unsigned table_bits) const {
    return bits() * 0x9E3779B97F4A7C15U >> (64 - table_bits);
  }
};

/// M_a for each of the `dimensions + 1` axes.
std::vector<VertexKey> axis_steps(int dimensions);

/// What each feature is multiplied by on its way into the lattice's plane.
std::vector<float> elevation_scales(int dimensions);

/// The factor that slicing applies: 1 / (1 + 2^-d).
float lattice_gain(int corners);

/// Where a point's corner is stored. Points go in groups of a vector's length, corner after corner.
constexpr std::size_t corner_index(std::size_t point, std::size_t corner, std::size_t corners) {
  return (point / kMaxLanes * corners + corner) * kMaxLanes + point % kMaxLanes;
}

/// For `count` points, a multiple of kMaxLanes, whose features are planes `plane_size` apart: the keys of
/// the simplex's corners, as planes, and their barycentric weights, by `corner_index`. Corner k is a vertex
/// whose coordinates are k modulo d + 1, and one step along an axis leads from it to corner k + 1.
void locate_simplices(const float* features, std::size_t plane_size, int count,
                      std::span<const VertexKey> steps, VertexKey* keys, float* weights);

}  // namespace mendfield::gauss
