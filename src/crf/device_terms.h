// The kernels of a field on the GPU, forwards and backwards. Only .cu files include this.
#pragma once

#include <span>
#include <vector>

#include "compute/device_rows.h"
#include "gauss/device_filter.h"
#include "mendfield/crf.h"

namespace mendfield::crf {

struct DeviceTerm {
  std::vector<std::unique_ptr<gauss::DeviceFilter>> filters;  ///< One, or one per label.
  float weight = 1;
  DeviceBuffer<Quad> compatibility;  ///< mu transposed: a row per sender. Empty for the Potts model.
  bool symmetric = true;
  DeviceBuffer<float> gains{};  ///< What multiplies the weight at each receiver. It may be empty.

  /// logits = base - weight gains mu G Q.
  void receive(int count, int labels, ConstRows probabilities, ConstRows base, Rows logits) const;
  /// The same from `messages`, which is G Q.
  void add_messages(int count, int labels, ConstRows messages, ConstRows base, Rows logits) const;
};

/// What mean field starts from.
struct DeviceUnary {
  int count = 0;
  int labels = 0;
  ConstRows logits;
  Address<const int> clamped;  ///< Optional.
};

/// As RecordedInference. `by_marginals` is used up, and `by_unary` is written.
CrfGradient pass_back(const DeviceUnary& unary, std::span<const DeviceTerm> terms, int iterations,
                      Rows by_marginals, Rows by_unary);

}  // namespace mendfield::crf
