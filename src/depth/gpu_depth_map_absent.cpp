// Stands in for gpu_depth_map.cu in a build without a GPU back end.
#include "depth/gpu_depth_map.h"

namespace mendfield::depth {

ValueRange read_on_gpu(const DeviceImage& /*image*/, float /*above*/, float /*below*/,
                       Address<float> /*values*/) {
  require_device(Device::cuda);
  return {};
}

}  // namespace mendfield::depth
