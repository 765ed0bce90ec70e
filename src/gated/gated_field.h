// The gated field's parameters: a gate for each stage, and one more that estimates the error.
// Coarse measurements may have a second set of gates to themselves.
#pragma once

#include <string>
#include <vector>

#include "compute/aligned.h"
#include "core/model_contents.h"
#include "core/random.h"
#include "gated/gate.h"

namespace mendfield::gated {

struct GatedField {
  static constexpr const char* kKind = "gated";

  /// Random gates whose outputs are zero: a colour-guided, edge-preserving smoother.
  static GatedField untrained(std::vector<linear::Offset> arms, Random random);
  static GatedField from(const ModelContents& contents);
  void store(ModelContents& contents) const;

  [[nodiscard]] int gates() const { return static_cast<int>(arms.size()); }
  [[nodiscard]] int stages() const { return gates() - 1; }
  /// Within a set.
  static std::ptrdiff_t first_parameter(int gate) { return std::ptrdiff_t{gate} * kGateParameters; }
  [[nodiscard]] std::ptrdiff_t set_size() const { return first_parameter(gates()); }
  [[nodiscard]] int sets() const { return static_cast<int>(std::ssize(parameters) / set_size()); }
  [[nodiscard]] int set_for(bool coarse) const { return coarse ? sets() - 1 : 0; }

  /// Gives coarse measurements a copy of the gates, unless they have their own.
  void split();

  /// One matrix of one gate.
  struct Array {
    std::string name;
    int set = 0;
    int gate = 0;
    int rows = 0;
    std::ptrdiff_t first = 0;  ///< In `parameters`.

    [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(rows) * kWidth; }
  };
  /// In the order of `parameters`.
  [[nodiscard]] std::vector<Array> arrays() const;

  std::vector<linear::Offset> arms;  ///< Of each gate's cross.
  AlignedVector<float> parameters;
};

}  // namespace mendfield::gated
