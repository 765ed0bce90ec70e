// Completes a frame with the gated field.
#pragma once

#include "depth/frame.h"
#include "gated/gated_inference.h"

namespace mendfield::depth {

class GatedCompletion {
 public:
  /// Writes an estimate at every pixel of `result.depth` and, if it is asked for, of `result.stddev`.
  void run(const gated::GatedField& field, Frame& frame, const DepthOptions& options, Job& job,
           DepthResult& result);

 private:
  struct Pass {
    const Readings& readings;
    ValueRange range;
    linear::Offset size;
    Image<float>& depth;
    Image<float>& stddev;
  };

  void run_pass(const gated::GatedField& field, const Pass& pass, const Photo& photo,
                const DepthOptions& options, Job& job);
  void fill_coarse_holes(const gated::GatedField& field, Frame& frame, const DepthOptions& options, Job& job);

  gated::GatedInference inference_;
  linear::Measurements measured_;
  Readings filled_;
  Image<float> filled_stddev_;
  int stages_done_ = 0;
  int stage_count_ = 0;
  int solver_iterations_ = 0;
};

}  // namespace mendfield::depth
