// The gated field's parameters: a gate for each stage, and one more that estimates the error.
#pragma once

#include <vector>

#include "core/aligned.h"
#include "core/model_contents.h"
#include "core/random.h"
#include "experts/gate.h"

namespace mendfield::experts {

struct GatedField {
  static constexpr const char* kKind = "gated";

  /// Random gates whose outputs are zero: a colour-guided, edge-preserving smoother.
  static GatedField untrained(std::vector<linear::Offset> arms, Random random);
  static GatedField from(const ModelContents& contents);
  void store(ModelContents& contents) const;

  [[nodiscard]] int gates() const { return static_cast<int>(arms.size()); }
  [[nodiscard]] int stages() const { return gates() - 1; }
  static std::ptrdiff_t first_parameter(int gate) { return std::ptrdiff_t{gate} * kGateParameters; }

  std::vector<linear::Offset> arms;  ///< Of each gate's cross.
  AlignedVector<float> parameters;
};

}  // namespace mendfield::experts
