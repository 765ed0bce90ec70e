// All of the judge's kernels, as the GPU takes them.
#pragma once

#include <variant>

#include "depth/judge/feature_kernels.h"
#include "depth/judge/verdict_kernels.h"

namespace mendfield::depth::judging {

using Kernel =
    std::variant<SumUpCells, CastRays, DescribeCells, StretchRows, JudgePixels<false>, JudgePixels<true>>;

void run_on_gpu(const Kernel& kernel, Offset size);

}  // namespace mendfield::depth::judging
