// Stands in for convolution.cu in a build without a GPU back end.
#include "nn/convolution.h"

namespace mendfield::nn {

void run_on_gpu(const Convolve& /*kernel*/, const Raster& /*raster*/) { require_device(Device::cuda); }
void run_on_gpu(const RectifyBackward& /*kernel*/, const Raster& /*raster*/) { require_device(Device::cuda); }
void run_on_gpu(const WeightGradient& /*kernel*/, const Raster& /*raster*/) { require_device(Device::cuda); }

}  // namespace mendfield::nn
