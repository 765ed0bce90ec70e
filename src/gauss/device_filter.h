// NormalizedFilter on the GPU, where the unit of work is the whole grid and not a tile.
#pragma once

#include <memory>
#include <span>

#include "compute/device_image.h"
#include "compute/quad.h"
#include "gauss/tiling.h"

namespace mendfield::gauss {

/// G = diag(after) K diag(before). It does not change once built.
class DeviceFilter {
 public:
  virtual ~DeviceFilter() = default;
  [[nodiscard]] virtual FilterMethod method() const = 0;
  /// Queues out = base + weight G in. An empty `base` is 0, and `out` may be `base` but not `in`.
  virtual void apply(ConstRows in, float weight, ConstRows base, Rows out) const = 0;
};

std::unique_ptr<DeviceFilter> make_device_filter(const Tiling& tiling, const Features& features,
                                                 const FilterOptions& options);

/// Checks the values, and writes them filtered to `out`, which lies in `memory`.
void filter_on_device(const Tiling& tiling, const DeviceFilter& filter, const ImageView& values,
                      std::span<float> out, Device memory);

/// As `device_image`, for an array over the grid with `channels` channels, or any number if that is 0.
inline DeviceImage device_array(const Tiling& tiling, std::string_view name, const ImageView& array,
                                int channels, DeviceBuffer<std::byte>& copy) {
  tiling.require_shape(name, array, channels);
  return device_image(name, array, Device::cuda, copy);
}

}  // namespace mendfield::gauss
