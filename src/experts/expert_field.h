// A Field of Experts over one or two channels (eq. 1 to 6):
//
//   E(x) = epsilon |x|^2 / 2 - sum over cliques k and experts i of log phi_i(f_i . x_k),
//   phi_i(r) = sum over j of alpha_ij N(r; 0, 1 / precision_j).
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/model_contents.h"
#include "core/random.h"
#include "linear/stencil.h"

namespace mendfield::experts {

inline constexpr int kScales = 15;
inline constexpr float kEpsilon = 1e-8F;

/// One expert's phi.
struct Mixture {
  std::array<float, kScales> weights{};
  std::array<float, kScales> precisions{};
  std::array<float, kScales> log_peaks{};  ///< log(weight sqrt(precision / 2 pi)).
};

struct ExpertField {
  static constexpr const char* kKind = "field";
  static constexpr int kLargestFilter = 7;
  static constexpr int kMostFilters = 256;

  /// Random zero-mean filters, and even mixture weights.
  static ExpertField untrained(bool has_intensity, bool has_depth, int count, int size, Random random);
  static ExpertField from(const ModelContents& contents);
  void store(ModelContents& contents) const;

  [[nodiscard]] int channels() const { return has_intensity && has_depth ? 2 : 1; }
  [[nodiscard]] int depth_channel() const { return channels() - 1; }
  [[nodiscard]] int taps() const { return channels() * size * size; }
  /// A tap's place, relative to the clique's top left pixel.
  [[nodiscard]] linear::Node node_of(int tap) const {
    return {tap / (size * size), {tap / size % size, tap % size}};
  }
  [[nodiscard]] float coefficient(int expert, int tap) const { return filters[expert * taps() + tap]; }
  [[nodiscard]] Mixture mixture(int expert) const;

  /// Makes each channel's part of each filter, or of each filter's gradient, sum to zero.
  void remove_means(std::span<float> values) const;

  bool has_intensity = false;
  bool has_depth = false;
  int count = 0;
  int size = 0;
  std::vector<float> filters;  ///< count x channels x size x size. Intensity comes before depth.
  std::vector<float> logits;   ///< count x kScales. Their softmax is alpha (eq. 4).
  std::array<float, kScales> precisions{};
};

}  // namespace mendfield::experts
