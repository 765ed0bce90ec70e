#include "gauss/device_filter.h"

namespace mendfield::gauss {

std::unique_ptr<DeviceFilter> make_device_filter(const Tiling& /*tiling*/, const Features& /*features*/,
                                                 const FilterOptions& /*options*/) {
  require_device(Device::cuda);
  return nullptr;
}

void filter_on_device(const Tiling& /*tiling*/, const DeviceFilter& /*filter*/, const ImageView& /*values*/,
                      std::span<float> /*out*/, Device /*memory*/) {
  require_device(Device::cuda);
}

}  // namespace mendfield::gauss
