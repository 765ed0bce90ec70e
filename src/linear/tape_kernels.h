// Every kernel that a tape can hold. A file that records one includes this.
#pragma once

#include "linear/cell_kernels.h"
#include "linear/coarse_kernels.h"
#include "linear/first_guess_kernels.h"
#include "linear/solver_kernels.h"
#include "linear/tape.h"

namespace mendfield::linear {

template <class... Kernels>
struct KernelList {
  template <class Kernel>
  static constexpr int number_of() {
    static_assert((std::is_same_v<Kernel, Kernels> || ...), "the kernel is not listed");
    int before = 0;
    (void)((std::is_same_v<Kernel, Kernels> || (++before, false)) || ...);
    return before;
  }
};

using TapeKernels =
    KernelList<AtCells<StepWithTerms>, AtCells<Blend>, AtCells<Dot>, AtCells<Reciprocal>,
               AtCells<EdgeWeights>, AtCells<CentreWeights>, StorePixels, LoadPixels, FillPixels, StartSolve,
               ChooseDirection, ChooseLength, CountKnown, PushMeasurements, PushMeans, PullMeans, SumBlocks,
               SumChildren, PushSlopes, PullSlopes, Resample, ChangeSeen<Change::copy>,
               ChangeSeen<Change::negate>, ChangeSeen<Change::mark_free>, ChangeSeen<Change::exact_misfit>,
               ChangeSeen<Change::reaction>, ChangeSeen<Change::pull>, ChangeSeen<Change::weigh>,
               ChangeSeen<Change::scale>, ChangeSeen<Change::subtract_from>, FindGive, InvertShare,
               CoupleCoarsePixels>;

template <class Kernel>
int number_on_tape() {
  return TapeKernels::number_of<Kernel>();
}

}  // namespace mendfield::linear
