// A pass of the gated CRF at a fraction of the size, which mends the errors that are too large for what
// follows: the gate at full size, or the border network.
#pragma once

#include "labels/label_model.h"

namespace mendfield::labels {

/// The input's means over squares of this many pixels a side.
LabelProblem shrunk_problem(const Input& input, int factor);

class CoarsePass {
 public:
  /// It does nothing if the input has no need of it, or if the smaller problem would exceed `most_pixels`.
  CoarsePass(const Input& input, const LabelModel& model, int iterations, std::int64_t most_pixels,
             bool before_network);

  /// How many times smaller it ran. 1 if it did not.
  [[nodiscard]] int factor() const { return factor_; }

  /// Replaces the problem's probabilities near where the pass changed a label. Elsewhere their detail stays.
  void mend(LabelProblem& problem) const;

 private:
  int factor_;
  CellArray refined_;
  CellArray changed_;
};

}  // namespace mendfield::labels
