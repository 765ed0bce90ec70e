// AxisMaps as kernels read them.
#pragma once

#include <tuple>

#include "compute/device.h"
#include "compute/offset.h"
#include "linear/axis_map.h"

namespace mendfield::linear {

/// Output i is the sum over k < taps of weight(i, k) input[firsts[i] + k]. All those inputs exist.
struct AxisTable {
  Address<const int> firsts;
  Address<const float> weights;
  int taps = 0;

  [[nodiscard]] MENDFIELD_KERNEL float weight(int output, int tap) const {
    return weights[std::ptrdiff_t{output} * taps + tap];
  }
};

/// Several tables that reach the device in one transfer.
class AxisTables {
 public:
  /// A table has at least two taps, if there are two inputs.
  void upload(Device device, std::span<const AxisMap> maps);
  const AxisTable& operator[](std::size_t i) const { return tables_[i]; }

 private:
  DeviceBuffer<std::byte> memory_;
  std::vector<AxisTable> tables_;
};

/// The tables that resample an image along y and along x. They are made again only when the sizes change.
class ImageTables {
 public:
  using MakeMap = AxisMap (*)(int inputs, int outputs);
  explicit ImageTables(MakeMap make) : make_(make) {}

  void prepare(Device device, Offset from, Offset to);
  [[nodiscard]] const AxisTable& down() const { return tables_[0]; }
  [[nodiscard]] const AxisTable& across() const { return tables_[1]; }

 private:
  MakeMap make_;
  std::tuple<Device, Offset, Offset> made_for_{};
  AxisTables tables_;
};

}  // namespace mendfield::linear
