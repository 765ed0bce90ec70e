// SIMD kernels of the Field of Experts. Each works on one plane.
#pragma once

#include <cstdint>

#include "experts/expert_field.h"
#include "linear/kernels.h"

namespace mendfield::experts {

/// Word `part` of `philox(key, {cell, stream, 0, 1})`, as a number in (0, 1).
void fill_uniform(const linear::Cells& cells, std::uint64_t key, std::uint32_t stream, float* out);
/// The same words, turned in pairs into standard normal numbers by Box and Muller's method.
void fill_normal(const linear::Cells& cells, std::uint64_t key, std::uint32_t stream, float* out);

struct ExpertPlanes {
  const float* cliques = nullptr;  ///< 1 at the top left pixel of each clique that counts, and 0 elsewhere.
  float* force = nullptr;          ///< In: the response r. Out: -w r.
  float* weight = nullptr;         ///< Out: the precision w.
};

/// Draws each clique's scale (eq. 16) with the uniform numbers that `planes.weight` holds, and multiplies
/// `normals` by sqrt(w). Returns the sum of -log phi(r).
double draw_scales(const linear::Cells& cells, const Mixture& mixture, const ExpertPlanes& planes,
                   float* normals);

/// Sets w to the scales' mean precision given r^2 + `softness`, which without softness makes the force
/// d log phi / dr. Adds each scale's probability to `usage`, if it is given. Returns the sum of -log phi.
double average_scales(const linear::Cells& cells, const Mixture& mixture, const ExpertPlanes& planes,
                      float softness, std::array<double, kScales>* usage);

}  // namespace mendfield::experts
