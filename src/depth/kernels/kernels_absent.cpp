// Stands in for kernels.cu in a build without a GPU back end.
#include "depth/kernels/kernels.h"

namespace mendfield::depth {

void run_on_gpu(const DepthKernel& /*kernel*/, Offset /*size*/) { require_device(Device::cuda); }

}  // namespace mendfield::depth
