// The CRF with non-parametric pairwise potentials (Campbell, Subr and Kautz, 2013, appendix C) round one
// hole. docs/crf.md says where it departs from the text.
#pragma once

#include "core/random.h"
#include "embedding/landmark_map.h"
#include "mendfield/shape.h"
#include "shape/dictionary.h"

namespace mendfield::shape {

/// Throws InvalidInput unless the options meet the paper's conditions and this code's limits.
void check_potential_options(const PotentialOptions& options);

/// A hole's landmarks, and each class's squared distances from them to the pixels round the hole.
class PatchDistances {
 public:
  PatchDistances(const MaskSet& masks, const Dictionary& dictionary, const Hole& hole,
                 const PotentialOptions& options, Random random);

  /// The pixels that the CRF covers.
  [[nodiscard]] const Rect& window() const { return window_; }
  /// As indices into the window. There are fewer than asked for if it has fewer known pixels.
  [[nodiscard]] const std::vector<int>& landmarks() const { return landmarks_; }
  /// C.7: |u_j - u_a|^2 / (2 sigma_w^2) - log S_a(u_j - u_a), for each pixel j of the window.
  [[nodiscard]] const float* squared(int label, std::size_t landmark) const {
    return &squared_[(label * landmarks_.size() + landmark) * area()];
  }
  /// F of one class, over the window. It needs a landmark.
  [[nodiscard]] Image<float> embed(int label, int dimensions) const;

 private:
  [[nodiscard]] std::size_t area() const { return static_cast<std::size_t>(window_.height) * window_.width; }

  Rect window_;
  std::vector<int> landmarks_;
  std::vector<float> squared_;
};

/// Mean field with the known pixels clamped. `unary` are beliefs about the hole's pixels.
Beliefs infer_with_potentials(const MaskSet& masks, const Dictionary& dictionary, const Hole& hole,
                              const Beliefs& unary, double weight, const PotentialOptions& options,
                              Random random);

}  // namespace mendfield::shape
