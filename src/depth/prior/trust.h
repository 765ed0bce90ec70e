// How far to follow a prior, learned from measurements that were hidden from it.
#pragma once

#include <array>
#include <span>

namespace mendfield::depth {

/// Three estimates of one pixel, as logarithms, and the standard deviations of two of them.
struct Estimates {
  float plain;      ///< Completed without the prior.
  float fitted;     ///< The prior under one scale and shift.
  float corrected;  ///< That, times the completed ratio of the measurements to it.
  float plain_stddev;
  float corrected_stddev;
};

struct HiddenPixel {
  Estimates estimates;
  float truth;
};

/// The prior counts at a pixel by stddev^2 / (stddev^2 + e^2), where stddev is the plain estimate's and e
/// stands for the prior's error. So it decides where the measurements say little. Each e, with each share of
/// the correction, is a hypothesis, and all are averaged by how well they predict the hidden pixels.
class Trust {
 public:
  /// `independent` is the number of separate places that the pixels come from.
  Trust(std::span<const HiddenPixel> pixels, int independent);

  struct Mix {
    float value, stddev;
    float weight;  ///< The prior's, from 0 to 1.
  };
  [[nodiscard]] Mix mix(const Estimates& estimates) const;

 private:
  static constexpr int kErrors = 14;

  /// For each e: the probability, and its part that goes to the fit without a correction.
  std::array<float, kErrors> probability_{}, uncorrected_{};
  float stddev_scale_ = 1;
};

}  // namespace mendfield::depth
