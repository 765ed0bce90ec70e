// From logits to probabilities on the GPU. Only .cu files include this.
#pragma once

#include "compute/quad.h"

namespace mendfield::crf {

struct Softmax {
  int count = 0;
  ConstRows logits;  ///< The padding is -inf. Each row needs a finite one.
  Rows probabilities;
  Address<const int> clamped;  ///< A label or -1 for each point. Optional.
  /// Optional. It rises to the bits of the largest change of a probability, which order as floats do.
  Address<int> change;
};

void softmax_on_device(const Softmax& softmax);

}  // namespace mendfield::crf
