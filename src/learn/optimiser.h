// Gradient descent for every model. All state is in arrays that a checkpoint stores.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model_contents.h"

namespace mendfield::learn {

enum class Rule {
  adam,  ///< Kingma and Ba, 2015.
  /// Adam in the eigenvectors of the gradients' row and column covariances (Vyas et al., 2024). It suits a
  /// small layer whose inputs correlate.
  soap,
  /// The momentum with all its singular values set to about 1 (Jordan et al., 2024). It is cheap for large
  /// layers. Its steps have a root mean square of rate / sqrt(rows).
  muon,
};

/// Updates one row-major matrix.
class Optimiser {
 public:
  Optimiser(std::string name, int rows, int columns, Rule rule);

  void step(std::span<const float> gradient, float rate, std::span<float> parameters);

  void store(ModelContents& checkpoint) const;
  void restore(const ModelContents& checkpoint);
  [[nodiscard]] bool is_in(const ModelContents& checkpoint) const {
    return checkpoint.tensors.contains(name_);
  }

 private:
  std::string name_;
  int rows_;
  int columns_;
  Rule rule_;
  std::int64_t steps_ = 0;
  /// The momentum; for Adam the second moment too; and for SOAP then the covariance and the basis of the rows
  /// and of the columns.
  std::vector<float> state_;
};

/// A short warm-up, a plateau, and a linear decay to zero over the second half.
float rate_schedule(int step, int steps);

}  // namespace mendfield::learn
