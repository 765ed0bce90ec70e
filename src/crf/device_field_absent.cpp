#include "compute/device.h"
#include "crf/field.h"

namespace mendfield::crf {

std::unique_ptr<Field> make_device_field(const PointGrid& /*grid*/, int /*labels*/) {
  require_device(Device::cuda);
  return nullptr;
}

}  // namespace mendfield::crf
