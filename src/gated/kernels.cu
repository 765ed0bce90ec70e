// All kernels on the GPU.
#include "gated/kernels-inl.h"

namespace mendfield::gated {

using MENDFIELD_LANES::Launch;

void run_on_gpu(const ForwardKernel& kernel, const Raster& raster) { std::visit(Launch{raster}, kernel); }
void run_on_gpu(const TrainingKernel& kernel, const Raster& raster) { std::visit(Launch{raster}, kernel); }
void run_on_gpu(const ComputeFeature& kernel, const Raster& raster) {
  visit_feature(Launch{raster}, kernel, AllFeatures{});
}

}  // namespace mendfield::gated
