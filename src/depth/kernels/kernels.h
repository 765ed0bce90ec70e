// All kernels of depth completion outside the models and the judge. `for_pixels` runs them on any device.
#pragma once

#include <variant>

#include "depth/kernels/estimating.h"
#include "depth/kernels/strays.h"
#include "depth/kernels/writing.h"

namespace mendfield::depth {

using DepthKernel =
    std::variant<ReadDepth, Weigh, PlacePoints, TallyRun, TallyBlack, HideWild, ResizePhoto, PickSamples,
                 HideStrays, HideSeenPast, CopyPixels<float>, CopyPixels<std::uint8_t>, CoverGaps,
                 ScaleByGuess, Reject, MendCoarse, AddCoarseDeviation, RaiseDeviation, MeasureBend,
                 SpreadBend, Flatten, SetPixels, MarkWanted, WriteResult, TallyFilled>;

void run_on_gpu(const DepthKernel& kernel, Offset size);

// For `for_pixels` on the CPU.
void run_whole_row(const ReadDepth& kernel, int y);
void run_whole_row(const HideStrays& kernel, int y);
void run_whole_row(const MarkWanted& kernel, int y);
void run_whole_row(const WriteResult& kernel, int y);

}  // namespace mendfield::depth
