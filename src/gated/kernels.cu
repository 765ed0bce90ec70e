// All kernels on the GPU.
#include "compute/device_rows.h"
#include "gated/kernels-inl.h"
#include "gated/multigrid_kernels.h"

namespace mendfield::gated {
namespace MENDFIELD_LANES {

struct AtFeatureOfPixel {
  MENDFIELD_KERNEL void operator()(std::ptrdiff_t i) const {
    const std::ptrdiff_t pixels = std::ptrdiff_t{raster.images} * raster.height * raster.width;
    const auto listed = static_cast<int>(i / pixels);
    compute_listed(kernel, listed, site_of<Site>(static_cast<unsigned>(i - listed * pixels), raster),
                   std::make_index_sequence<kFeatures.size()>());
  }

  ComputeFeatures kernel;
  Raster raster;
};

}  // namespace MENDFIELD_LANES

using MENDFIELD_LANES::Launch;

void run_on_gpu(const ForwardKernel& kernel, const Raster& raster) { std::visit(Launch{raster}, kernel); }
void run_on_gpu(const TrainingKernel& kernel, const Raster& raster) { std::visit(Launch{raster}, kernel); }

/// One launch, with a thread for each feature of each pixel.
void run_on_gpu(const ComputeFeatures& kernel, const Raster& raster) {
  launch(raster.pixel_count() * kernel.features.count, MENDFIELD_LANES::AtFeatureOfPixel{kernel, raster});
}

void run_on_gpu(const MultigridKernel& kernel, Offset size) {
  std::visit([size](const auto& own) { launch_table(size.y, size.x, own); }, kernel);
}

}  // namespace mendfield::gated
