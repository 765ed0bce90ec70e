// What the measurements say about how the terrain bends, at each distance and in each place.
#pragma once

#include <vector>

#include "depth/terrain/relief.h"

namespace mendfield::depth::terrain {

/// It measures bends z(p - h) - 2 z(p) + z(p + h) at the lags h = 1, 2, 4 and so on, and fits to them a plate
/// under tension, whose spectrum is variance / (k^4 + tension k^2).
class Roughness {
 public:
  /// `noise` is the measurements' standard deviation, in the relief's unit.
  Roughness(const Relief& relief, double noise);

  [[nodiscard]] double tension() const { return tension_; }
  [[nodiscard]] double variance() const { return variance_; }

  /// The standard deviation of an estimate whose measurements lie `span` pixels around it.
  [[nodiscard]] float deviation(double y, double x, float span) const;

 private:
  struct Band {
    int stride = 1;        ///< Pixels between two samples.
    Image<float> squares;  ///< First each sample's sum and count, and then the local mean.
    double sum = 0;
    double count = 0;
  };

  static Band measure(const Relief& relief, int lag);
  void fit_plate();
  void pool_bands();
  [[nodiscard]] double less_noise(double mean_square) const;
  [[nodiscard]] double mean_square_at(int octave, double y, double x) const;

  double noise_;
  double tension_ = 0;
  double variance_ = 0;
  double noise_left_ = 0;  // The variance that smoothing leaves of the noise.
  std::vector<Band> bands_;
};

/// For each pixel, the plate's stiffness w and the metric M = [a b; b c] in which it bends, as w, a, b, c.
/// Smooth ground is stiffer than rough ground, and M stretches the plate along ridges and valleys.
Image<float> measure_grain(const Relief& relief);

}  // namespace mendfield::depth::terrain
