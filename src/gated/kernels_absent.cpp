// Stands in for kernels.cu in a build without a GPU back end.
#include "gated/kernels.h"
#include "gated/multigrid_kernels.h"

namespace mendfield::gated {

void run_on_gpu(const ForwardKernel& /*kernel*/, const Raster& /*raster*/) { require_device(Device::cuda); }
void run_on_gpu(const TrainingKernel& /*kernel*/, const Raster& /*raster*/) { require_device(Device::cuda); }
void run_on_gpu(const ComputeFeatures& /*kernel*/, const Raster& /*raster*/) { require_device(Device::cuda); }
void run_on_gpu(const MultigridKernel& /*kernel*/, Offset /*size*/) { require_device(Device::cuda); }

}  // namespace mendfield::gated
