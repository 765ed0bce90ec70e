#include "compute/device_rows.h"
#include "depth/kernels/kernels.h"

namespace mendfield::depth {

void run_on_gpu(const DepthKernel& kernel, Offset size) {
  std::visit([size](const auto& own) { launch_table(size.y, size.x, own); }, kernel);
}

}  // namespace mendfield::depth
