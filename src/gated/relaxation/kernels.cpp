#include "gated/relaxation/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gated/relaxation/kernels.cpp"
#include <hwy/foreach_target.h>

#include "gated/relaxation/kernels-inl.h"

namespace mendfield::gated::relaxation::HWY_NAMESPACE {

void run_kernel(const Kernel& kernel, const Row& row) { std::visit(AlongRow{row}, kernel); }

}  // namespace mendfield::gated::relaxation::HWY_NAMESPACE

#if HWY_ONCE
namespace mendfield::gated::relaxation {

HWY_EXPORT(run_kernel);
void run_row(const Kernel& kernel, const Row& row) { HWY_DYNAMIC_DISPATCH(run_kernel)(kernel, row); }

}  // namespace mendfield::gated::relaxation
#endif
