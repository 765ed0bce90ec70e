// Completes a frame with a Field of Experts.
#pragma once

#include "depth/frame.h"
#include "experts/expert_field.h"

namespace mendfield::depth {

/// Writes an estimate at every pixel of `result.depth` and, if it is asked for, of `result.stddev`.
void complete_with_experts(const experts::ExpertField& field, Frame& frame, const DepthOptions& options,
                           Job& job, DepthResult& result);

}  // namespace mendfield::depth
