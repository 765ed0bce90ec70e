// Between energies, logits and probabilities.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

namespace mendfield::crf {

/// logits[i][l] = -energies[i][l], from packed rows to rows of `stride` (see `row_stride`), with -inf in the
/// padding. It reads up to a vector past the last energy.
void logits_from_energies(const float* energies, int count, int labels, std::size_t stride, float* logits);

/// In place, with room after the last row up to a whole vector. Each row needs a finite logit.
void softmax_rows(float* rows, int count, std::size_t stride);

/// For two labels, with points in lanes: pairs[i] = softmax(0, gaps[i]). `count` is whole vectors.
void softmax_gaps(const float* gaps, int count, float* pairs);

/// For one point.
inline void softmax_in_place(std::span<float> logits) {
  const float most = std::ranges::max(logits);
  float sum = 0;
  for (float& value : logits) sum += value = std::exp(value - most);
  for (float& value : logits) value /= sum;
}

}  // namespace mendfield::crf
