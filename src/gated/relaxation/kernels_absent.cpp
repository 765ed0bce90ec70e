// Stands in for kernels.cu in a build without a GPU back end.
#include "gated/relaxation/kernels.h"

namespace mendfield::gated::relaxation {

void run_on_gpu(const Kernel& /*kernel*/, const Raster& /*raster*/) { require_device(Device::cuda); }

}  // namespace mendfield::gated::relaxation
