// Classical MDS of a few landmarks, and the linear map that places any other point among them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace mendfield::embedding {

class LandmarkMap {
 public:
  /// `squared` is C, the landmarks' squared distances, row by row; min(C, C^T) is used, with a diagonal of 0.
  /// Without `dimensions`, it keeps the fewest that hold the share `explained` of the positive eigenvalues.
  LandmarkMap(std::span<const float> squared, int landmarks, std::optional<int> dimensions,
              double explained = 1);

  [[nodiscard]] int dimensions() const { return dimensions_; }
  /// Of the Gram matrix -H C H / 2, where H centres. Largest first.
  [[nodiscard]] const std::vector<double>& eigenvalues() const { return eigenvalues_; }

  /// f = -1/2 diag(eigenvalues)^-1/2 V^T (a - the mean column of C) for `count` points, where a is a point's
  /// squared distances to the landmarks: a column of `squared`, whose rows are `stride` apart. `features`
  /// is packed points x dimensions. A dimension whose eigenvalue is not positive is 0.
  void place(const float* squared, std::size_t stride, std::size_t count, float* features) const;

 private:
  int dimensions_;
  std::vector<double> eigenvalues_;
  std::vector<float> mean_column_;
  std::vector<float> projection_;  ///< dimensions x landmarks
};

}  // namespace mendfield::embedding
