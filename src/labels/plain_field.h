// The CRF that LabelSettings describe, which is the same at every pixel. A gate builds on its parts.
#pragma once

#include <cmath>
#include <optional>

#include "crf/mean_field.h"
#include "labels/input.h"

namespace mendfield::labels {

/// U(l) = -log(doubt + kept p(l) + (1 - kept) blurred p(l)) + balance log(l's share of the pixels + 1%).
class PlainUnary {
 public:
  /// Without this share of the scores as they are, the blur would erase thin parts.
  static constexpr float kKept = 0.3F;

  PlainUnary(const LabelProblem& problem, const LabelSettings& settings);

  /// -U, from the mixture kept p + (1 - kept) blurred p.
  [[nodiscard]] float logit(std::size_t label, float mixture) const {
    return std::log(mixture + doubt_) - biases_[label];
  }

 private:
  float doubt_;
  std::vector<float> biases_;
};

/// A kernel's number in its field, and its weight.
struct Kernel {
  int number = 0;
  float weight = 0;
};

struct Kernels {
  std::optional<Kernel> smooth;
  std::vector<Kernel> guided;  ///< On colour, and on depth.
};

/// Adds all but the kernel of `contrast`. `method` is for the guided ones.
Kernels add_kernels(const LabelProblem& problem, const LabelSettings& settings,
                    std::optional<FilterMethod> method, crf::Field& field);

/// Sets the unary and the clamped pixels and, if there are to be iterations, adds the kernels.
void build_plain_field(const LabelProblem& problem, const LabelSettings& settings, int iterations,
                       crf::Field& field);

}  // namespace mendfield::labels
