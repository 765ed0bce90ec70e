// Stands in for kernels.cu in a build without a GPU back end.
#include "depth/judge/kernels.h"

namespace mendfield::depth::judging {

void run_on_gpu(const Kernel& /*kernel*/, Offset /*size*/) { require_device(Device::cuda); }

}  // namespace mendfield::depth::judging
