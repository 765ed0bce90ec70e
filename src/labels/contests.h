// What the gate reads at each pixel, and the parts of the unary that it chooses between.
//
// A pixel's own label is its most probable one, and its rival is the strongest other label nearby. No feature
// depends on which classes those are, so one gate serves any classes.
#pragma once

#include "labels/borders.h"
#include "labels/plain_field.h"

namespace mendfield::labels {

/// Leads are the own label's probability less the rival's.
enum PixelFeature {
  kLogOdds,
  kLead,
  kLeadBeside,  ///< At the next pixels along each axis.
  kLeadNear,    ///< Under the blur of `softness`.
  kLeadAround,  ///< Under one that is three times as wide.
  kLeadFar,     ///< Under the blur of `position_width`.
  kLeadAmongAlike,
  kOwnAmongAlike,
  kPixelFeatures
};

/// A pixel's own features, and the near, the wide and the overall description of the borders.
inline constexpr int kGateInputs = kPixelFeatures + 2 * kBorderFeatures + 2;

/// The pixels of a box. Only those that have a rival are contested, and the others keep their scores.
struct Contests {
  struct Contest {
    int point;  ///< In the box.
    std::int16_t own;
    std::int16_t rival;
    bool unlabelled;
  };

  [[nodiscard]] int count() const { return static_cast<int>(list.size()); }

  std::size_t labels = 0;
  std::size_t points = 0;
  Buffer<float> given;  ///< Points x labels: the logarithms of the probabilities.
  std::vector<Contest> list;
  Buffer<float> features;  ///< kGateInputs planes, `pitch` apart.
  std::size_t pitch = 0;
  Buffer<float> plain;  ///< Contests x labels: -U of the plain CRF.
  Buffer<float> pulls;  ///< Likewise: what the guided kernels add to the logits besides their messages.
};

/// It refers to the problem.
class ContestFinder {
 public:
  /// `field` holds the problem's `kernels`.
  ContestFinder(const LabelProblem& problem, const LabelSettings& settings, const crf::Field& field,
                const Kernels& kernels);

  /// It reuses the memory of `contests`.
  void find(const GridBox& box, Contests& contests) const;

 private:
  class Reader;

  const LabelProblem& problem_;
  PlainUnary unary_;
  float contrast_weight_;
  Image<std::int16_t> labels_;
  CellArray near_;
  CellArray around_;
  CellArray far_;
  Image<float> among_alike_;  ///< Empty if there is no guided kernel.
  BorderDescriptions borders_;
};

}  // namespace mendfield::labels
