// Refines an image's labels with the border network: each label against all others, in a box round it.
#pragma once

#include "labels/input.h"
#include "labels/network/cascade.h"
#include "labels/network/leads.h"

namespace mendfield::labels {

/// What a caller knows of the scores, and wants besides probabilities.
struct BorderOptions {
  /// The size of the cells that the scores were drawn in, in the photo's pixels, or 0 if it is not known.
  double cell = 0;
  /// Whether label 1 is an object, and label 0 its surroundings.
  bool is_mask = false;
  bool opacity = false;  ///< For a mask.
};

/// The network reads photos. Volumes, depth, unlabelled pixels, other guides and tiny images are left to the
/// gate, unless an opacity is wanted.
bool suits_network(const Input& input, const BorderOptions& options);

/// It refers to its input and its network.
class NetworkSolver {
 public:
  /// Of an input with more than `most_pixels`, it runs the passes that fit in those at once. Windows run the
  /// rest.
  NetworkSolver(const Input& input, const LoadedNetwork& network, const BorderOptions& options,
                std::int64_t most_pixels);

  /// What a window must see beyond its core. Its corner must be a multiple of this.
  [[nodiscard]] int margin() const { return 32 << shrinking_; }
  /// How many times smaller the first pass has been.
  [[nodiscard]] int coarse_factor() const { return 1 << most_halvings_; }
  [[nodiscard]] std::int64_t visited_pixels() const { return cascade_.visited_pixels(); }

  /// Replaces the problem's probabilities, and returns the opacity if that was asked for.
  Plane solve(LabelProblem& problem);

 private:
  /// What the whole input, shrunk, says of a label.
  struct Overview {
    std::optional<LeadRange> range;
    LabelScale scale;
    LabelPlanes planes{};
  };

  [[nodiscard]] bool refines(int label) const;
  void survey();
  /// It has no logits if the label has no part in the problem.
  LabelPlanes refine(const LabelProblem& problem, const Leads& leads, int label, PhotoPyramid& photos);

  const Input& input_;
  BorderOptions options_;
  Cascade cascade_;
  int shrinking_ = 0;  ///< The halvings of the overviews.
  int most_halvings_ = 0;
  std::vector<Overview> overviews_;  ///< Empty if the input is solved whole.
};

}  // namespace mendfield::labels
