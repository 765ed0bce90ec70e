// Brings a network's guess into the fills of one frame.
#pragma once

#include "depth/filler.h"
#include "depth/frame.h"
#include "depth/prior/fitted_prior.h"

namespace mendfield::depth {

class Guide {
 public:
  /// Fits `prior`, if it is given, to the values that are believed, and tells the job what became of it.
  void read(const ImageView& prior, const Frame& frame, Pixels<const float> believed,
            const DepthOptions& options, Job& job);

  /// As `filler.fill`. A model that has no stages for a guess fills in the measurements' ratios to it. Where
  /// much of the guess is unknown, a second fill does without it.
  void fill(Filler& filler, const Fill& task, StageCount& stages, Job& job);

 private:
  void fill_with_guess(Filler& filler, Fill task, StageCount& stages, Job& job);
  /// The guess at the frame's size, or at that of its measurements.
  [[nodiscard]] Pixels<const float> at_size(Offset size) const {
    return size == whole_.size ? whole_ : small_;
  }

  DepthKind kind_ = DepthKind::depth;
  FittedPrior fitted_;
  Pixels<const float> whole_, small_, with_gaps_;
  Image<float> host_values_;
  PixelBuffer<float> whole_memory_, small_memory_, ratios_, ratio_noise_;
  PixelBuffer<float> gaps_memory_, plain_depth_, plain_stddev_;
  PixelBuffer<std::uint8_t> plain_wrong_;
  Surveyor surveyor_;
};

}  // namespace mendfield::depth
