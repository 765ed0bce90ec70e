#include "gated/relaxation/kernels-inl.h"

namespace mendfield::gated::relaxation {

void run_on_gpu(const Kernel& kernel, const Raster& raster) {
  std::visit(MENDFIELD_LANES::Launch{raster}, kernel);
}

}  // namespace mendfield::gated::relaxation
