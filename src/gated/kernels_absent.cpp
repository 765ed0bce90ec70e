// Stands in for kernels.cu in a build without a GPU back end.
#include "gated/kernels.h"

namespace mendfield::gated {

void run_on_gpu(const ForwardKernel& /*kernel*/, const Raster& /*raster*/) { require_device(Device::cuda); }
void run_on_gpu(const TrainingKernel& /*kernel*/, const Raster& /*raster*/) { require_device(Device::cuda); }
void run_on_gpu(const ComputeFeature& /*kernel*/, const Raster& /*raster*/) { require_device(Device::cuda); }

}  // namespace mendfield::gated
