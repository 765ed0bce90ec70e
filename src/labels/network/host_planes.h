// The host's side of planes that may lie on a GPU.
#pragma once

#include "compute/raster.h"

namespace mendfield::labels {

class HostPlanes {
 public:
  /// Planes of the same layout on the host. On the CPU they are the same planes, and nothing is ever copied.
  const PlaneView& attach(Device device, const Raster& raster, const PlaneView& planes) {
    device_ = device;
    on_device_ = on_host_ = planes;
    bytes_ =
        sizeof(float) * planes.index(planes.channels - 1, raster.images - 1, raster.height - 1, raster.width);
    if (device != Device::cpu)
      store_.lay_out(Device::cpu, [&] { on_host_ = store_.take(raster, planes.channels); });
    return on_host_;
  }

  void upload() const {
    if (device_ != Device::cpu)
      copy_bytes(Device::cpu, on_host_.first.opaque(), device_, on_device_.first.opaque(), bytes_);
  }
  void download() const {
    if (device_ != Device::cpu)
      copy_bytes(device_, on_device_.first.opaque(), Device::cpu, on_host_.first.opaque(), bytes_);
  }

 private:
  Device device_ = Device::cpu;
  PlaneView on_device_;
  PlaneView on_host_;
  std::size_t bytes_ = 0;
  PlaneStore store_;
};

}  // namespace mendfield::labels
