// Inference's kernels on the CPU.
#include "gated/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gated/kernels.cpp"
#include <hwy/foreach_target.h>

#include "gated/kernels-inl.h"

namespace mendfield::gated::HWY_NAMESPACE {

void run_forward(const ForwardKernel& kernel, const Row& row) { std::visit(AlongRow{row}, kernel); }
void run_feature(const ComputeFeature& kernel, const Row& row) {
  visit_feature(AlongRow{row}, kernel, AllFeatures{});
}

}  // namespace mendfield::gated::HWY_NAMESPACE

#if HWY_ONCE
namespace mendfield::gated {

HWY_EXPORT(run_forward);
void run_row(const ForwardKernel& kernel, const Row& row) { HWY_DYNAMIC_DISPATCH(run_forward)(kernel, row); }

HWY_EXPORT(run_feature);
void run_row(const ComputeFeature& kernel, const Row& row) { HWY_DYNAMIC_DISPATCH(run_feature)(kernel, row); }

}  // namespace mendfield::gated
#endif
