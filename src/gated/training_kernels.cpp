// Training's kernels on the CPU.
#include "gated/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gated/training_kernels.cpp"
#include <hwy/foreach_target.h>

#include "gated/kernels-inl.h"

namespace mendfield::gated::HWY_NAMESPACE {

void run_training(const TrainingKernel& kernel, const Row& row) { std::visit(AlongRow{row}, kernel); }

}  // namespace mendfield::gated::HWY_NAMESPACE

#if HWY_ONCE
namespace mendfield::gated {

HWY_EXPORT(run_training);
void run_row(const TrainingKernel& kernel, const Row& row) {
  HWY_DYNAMIC_DISPATCH(run_training)(kernel, row);
}

}  // namespace mendfield::gated
#endif
