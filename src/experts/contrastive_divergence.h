// Learning a Field of Experts (eq. 7 to 14): the energy's gradient at the data, less that a few Gibbs sweeps
// away.
#pragma once

#include "experts/field_posterior.h"
#include "learn/optimiser.h"

namespace mendfield::experts {

class ContrastiveDivergence {
 public:
  explicit ContrastiveDivergence(ExpertField field);

  /// Learns from one image per channel, with NaN where it is unknown. Patches side by side with a line of NaN
  /// between them are one batch. Only cliques without NaN count, and only pixels in no other clique are
  /// sampled, so a ring around each patch and each hole stays fixed. Returns the data's energy per clique.
  double step(std::span<const Image<float>> images, int sweeps, float rate, const Random& random);

  [[nodiscard]] const ExpertField& field() const { return field_; }
  void store_state(ModelContents& checkpoint) const;
  void restore(const ModelContents& checkpoint);

 private:
  /// Returns the number of cliques.
  double condition_on_borders(std::span<const Image<float>> images);

  ExpertField field_;
  learn::Optimiser filter_optimiser_;
  learn::Optimiser logit_optimiser_;
  std::vector<linear::Measurements> channels_;
  Image<float> cliques_;
  FieldPosterior posterior_;
  linear::Planes image_;
};

}  // namespace mendfield::experts
