// The backward pass of mean field: how a loss on the last Q depends on the unary and on the kernels.
#pragma once

#include <vector>

#include "crf/mean_field.h"

namespace mendfield::crf {

struct KernelGradient {
  double weight = 0;
  std::vector<double> compatibility;  ///< Row by row. Empty for the Potts model.
  Image<float> gains;                 ///< Empty if the kernel has none.
};

struct FieldGradient {
  Image<float> unary;
  std::vector<KernelGradient> kernels;
};

/// Runs mean field from softmax(-U) as `MeanField::infer` does, but keeps every Q and every message.
///
/// The way back filters with G in place of its transpose. That is exact but for the lattice, whose blurs
/// along its axes do not quite commute.
class RecordedInference {
 public:
  /// Throws InvalidInput unless every kernel is symmetric and shared by all labels. It refers to the field.
  RecordedInference(const MeanField& field, int iterations);

  [[nodiscard]] Image<float> probabilities() const { return unpacked(marginals_.back()); }
  /// `by_probabilities` is the loss's derivative by `probabilities()`.
  [[nodiscard]] FieldGradient gradient(const ImageView& by_probabilities) const;

 private:
  /// A row of `stride_` floats for each point, in tile order.
  using Rows = Buffer<float>;
  class Backward;

  [[nodiscard]] Rows zero_rows() const;
  [[nodiscard]] Image<float> unpacked(const Rows& rows) const;
  /// to += G from.
  void add_filtered(gauss::NormalizedFilter::Pass& pass, const Rows& from, const Rows& to) const;
  /// The next Q, from G Q of each kernel. Without messages it is the first Q.
  [[nodiscard]] Rows update(std::span<const Rows> messages) const;

  const MeanField& field_;
  std::size_t labels_;
  std::size_t stride_;
  mutable std::vector<gauss::NormalizedFilter::Pass> passes_;
  std::vector<Rows> marginals_;
  std::vector<std::vector<Rows>> messages_;  ///< By update, and then by kernel.
};

}  // namespace mendfield::crf
