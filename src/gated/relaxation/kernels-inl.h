// The bodies of the kernels in kernels.h. A file includes this once for each instruction set.
#include "compute/lanes-inl.h"
#include "gated/relaxation/kernels.h"

MENDFIELD_BEFORE_LANES();
namespace mendfield::gated::relaxation::MENDFIELD_LANES {

// clang-format off
#include "gated/common-inl.h"
#include "gated/outputs-inl.h"
#include "gated/relaxation/scale-inl.h"
#include "gated/relaxation/solve-inl.h"
#include "gated/dispatch-inl.h"
// clang-format on

}  // namespace mendfield::gated::relaxation::MENDFIELD_LANES
MENDFIELD_AFTER_LANES();
