// The bodies of the kernels in kernels.h: a function `run(kernel, pixels)` for each. A file includes this
// once for each instruction set.
#include "compute/lanes-inl.h"
#include "gated/kernels.h"

MENDFIELD_BEFORE_LANES();
namespace mendfield::gated::MENDFIELD_LANES {

// clang-format off
#include "gated/common-inl.h"
#include "gated/scale-inl.h"
#include "gated/selection-inl.h"
#include "gated/features-inl.h"
#include "gated/outputs-inl.h"
#include "gated/field-inl.h"
#include "gated/result-inl.h"
#include "gated/loss-inl.h"
#include "gated/dispatch-inl.h"
// clang-format on

}  // namespace mendfield::gated::MENDFIELD_LANES
MENDFIELD_AFTER_LANES();
