// A user's depth map as floats in its own unit, with NaN where it is unknown.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "compute/device_image.h"
#include "compute/pixels.h"

namespace mendfield::depth {

struct ValueRange {
  std::int64_t known = 0;
  float least = 0;
  float most = 0;
};

/// Decides which values are unknown, on any device.
class DepthReader {
 public:
  /// `invalid` is as in DepthOptions. Throws InvalidInput unless `view` is a depth map. Returns it as it was
  /// given, on the device. `target(size)` says where the values go.
  DeviceImage read(std::string_view name, const ImageView& view,
                   const std::optional<std::vector<double>>& invalid, Device device,
                   FunctionRef<Pixels<float>(Offset)> target);

 private:
  void require_equal_channels(std::string_view name, const ImageView& view);

  Image<float> rows_;
  std::vector<float> markers_;
  DeviceBuffer<float> uploaded_markers_;
  DeviceBuffer<std::byte> copy_;
};

/// On the host.
class DepthMap {
 public:
  /// `invalid` is as in DepthOptions. Throws InvalidInput unless `view` is a depth map.
  void read(std::string_view name, const ImageView& view,
            const std::optional<std::vector<double>>& invalid = {});

  /// Of the known values.
  [[nodiscard]] ValueRange range() const;

  Image<float> values;
};

/// Gives each NaN the value of a nearest known pixel, by city-block distance.
void fill_nearest(Image<float>& values);

}  // namespace mendfield::depth
