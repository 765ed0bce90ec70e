// Gradient descent for both fields. All state is in arrays that a checkpoint stores.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model_contents.h"

namespace mendfield::learn {

/// Adam (Kingma and Ba, 2015) for one row-major matrix. With `rotate` it works in the eigenvectors of the
/// gradients' row and column covariances (SOAP; Vyas et al., 2024), which suits a layer whose inputs
/// correlate.
class Optimiser {
 public:
  Optimiser(std::string name, int rows, int columns, bool rotate);

  void step(std::span<const float> gradient, float rate, std::span<float> parameters);

  void store(ModelContents& checkpoint) const;
  void restore(const ModelContents& checkpoint);

 private:
  std::string name_;
  int rows_;
  int columns_;
  bool rotate_;
  std::int64_t steps_ = 0;
  /// The two moments and then, if it rotates, the covariance and the basis of the rows and of the columns.
  std::vector<float> state_;
};

/// A short warm-up, a plateau, and a linear decay to zero over the second half.
float rate_schedule(int step, int steps);

}  // namespace mendfield::learn
