// A Field of Experts given measurements. With the scales z fixed it is Gaussian (eq. 18), and the unknown
// pixels' conditional (eq. 26) has the precision A = epsilon I + L + W Z W^T over those pixels, L being the
// noisy measurements'. An image is a vector of one plane per channel of the field.
#pragma once

#include <span>

#include "experts/expert_kernels.h"
#include "linear/solver.h"

namespace mendfield::experts {

struct FieldGradient {
  std::vector<float> filters;
  std::vector<float> logits;
};

class FieldPosterior {
 public:
  /// One set of measurements per channel. Coarse pixels in one need the other to be exact.
  /// If `counted` is given, only the cliques whose top left pixel is 1 in it count. The field
  /// and the measurements must stay as they are until the next call.
  void prepare(const ExpertField& field, std::span<const linear::Measurements> channels,
               const Image<float>* counted = nullptr);

  [[nodiscard]] const linear::Grid& grid() const { return grid_; }
  [[nodiscard]] const ExpertField& field() const { return *field_; }
  /// The measurements, with a smooth guess where there are none.
  [[nodiscard]] const float* start() const { return planes_[kStart * field_->channels()]; }
  [[nodiscard]] std::ptrdiff_t image_size() const { return field_->channels() * grid_.plane_size(); }
  /// The measurements' mean variance where they are not exact. A hole counts as noise of 25 levels.
  [[nodiscard]] float typical_variance() const { return typical_variance_; }
  [[nodiscard]] int solver_iterations() const { return solver_iterations_; }

  /// Adds white noise to the unknown pixels, where exact measurements allow.
  void roughen(float* x, float stddev, const Random& random);

  /// Draws z given x (eq. 16). Returns E(x) plus the measurements' energy, less what no unknown pixel
  /// affects.
  double draw_scales(const float* x, const Random& random);
  /// In place of a draw, takes each scale's mean, with responses softened by white noise of this variance.
  void average_scales(const float* x, float softness);
  /// Draws new noise for the same scales.
  void redraw_noise(const Random& random);

  /// These take the x that the scales were chosen for. The first moves it to the mean given z, and the second
  /// to a draw given z (eq. 20).
  void move_to_mean(float* x, const linear::SolveLimits& limits) { move(x, false, limits); }
  void move_to_draw(float* x, const linear::SolveLimits& limits) { move(x, true, limits); }

  /// Adds `factor` times the gradient of E(x) (eq. 11, 13 and 14). Returns E(x). Both leave out cliques far
  /// from every unknown pixel.
  double add_gradient(const float* x, float factor, FieldGradient& gradient);

 private:
  enum Vector { kStart, kFree, kPrecision, kPixelNoise, kImage, kVectorCount };
  enum ExpertPlane { kForce, kWeight, kNormals, kPlanesPerExpert };

  [[nodiscard]] float* vector(Vector which) const { return planes_[which * field_->channels()]; }
  /// The part of a vector that the solver works on.
  [[nodiscard]] float* live(Vector which) const { return vector(which) + first_live_ * grid_.plane_size(); }
  [[nodiscard]] float* cliques() const { return planes_[kVectorCount * field_->channels()]; }
  [[nodiscard]] float* plane(int expert, ExpertPlane which) const {
    return expert_planes_[expert * kPlanesPerExpert + which];
  }
  [[nodiscard]] ExpertPlanes planes_of(int expert) const {
    return {cliques(), plane(expert, kForce), plane(expert, kWeight)};
  }
  [[nodiscard]] linear::Cells cells(linear::ChunkSpan chunks) const {
    return {chunks, linear::kParts, grid_.part_size()};
  }

  /// Returns whether the channel has a pixel that is not exact.
  bool store_channel(int channel, const linear::Measurements& measured);
  void write_responses();
  void write_couplings();
  void write_forces(linear::Program& program, bool with_noise);
  void respond(const float* x);
  void factor();
  void draw_pixel_noise(const Random& random);
  [[nodiscard]] double measurement_energy(const float* x);
  void move(float* x, bool with_noise, const linear::SolveLimits& limits);

  const ExpertField* field_ = nullptr;
  std::vector<Mixture> mixtures_;
  linear::Grid grid_;
  linear::Planes planes_;
  linear::Planes expert_planes_;
  int first_live_ = 0;
  linear::Chunks clique_chunks_;
  linear::Program responses_;
  linear::Program couplings_;
  linear::Program forces_;
  linear::Program noisy_forces_;
  linear::Solver solver_;
  linear::CoarsePixels coarse_;
  Image<float> coarse_noise_;  // Empty unless a channel is coarse.
  float typical_variance_ = 0;
  int solver_iterations_ = 0;
};

}  // namespace mendfield::experts
