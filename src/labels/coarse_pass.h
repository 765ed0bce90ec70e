// A gate mends errors of a few pixels. On a large photo of large things they are many times that, so a pass
// at a fraction of the size comes first.
#pragma once

#include "labels/label_model.h"

namespace mendfield::labels {

class CoarsePass {
 public:
  /// It does nothing if the input has no need of it, or if the smaller problem would exceed `most_pixels`.
  CoarsePass(const Input& input, const LabelModel& model, int iterations, std::int64_t most_pixels);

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
