#include "depth/gpu_depth_map.h"

#include <algorithm>
#include <cmath>

#include "compute/device_rows.h"

namespace mendfield::depth {

ValueRange read_on_gpu(const DeviceImage& image, float above, float below, Address<float> values) {
  constexpr int kParts = 4096;
  const int pixels = image.height * image.width;
  DeviceBuffer<ValueRange> buffer;
  const Address<ValueRange> parts = buffer.uninitialised(Device::cuda, kParts);
  launch(kParts, [=] MENDFIELD_LAMBDA(int part) {
    ValueRange range{0, INFINITY, -INFINITY};
    for (int i = part; i < pixels; i += kParts) {
      const float value = image(i / image.width, i % image.width);
      const bool known = value > above && value < below;
      values[i] = known ? value : NAN;
      if (known) range = {range.known + 1, fminf(range.least, value), fmaxf(range.most, value)};
    }
    parts[part] = range;
  });
  ValueRange all{0, INFINITY, -INFINITY};
  for (const ValueRange& part : fetch(parts, kParts)) {
    all = {all.known + part.known, std::min(all.least, part.least), std::max(all.most, part.most)};
  }
  return all;
}

}  // namespace mendfield::depth
