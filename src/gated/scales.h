// The frames as planes in levels, at every scale that a pipeline needs.
#pragma once

#include <span>
#include <vector>

#include "gated/kernels.h"
#include "linear/measurements.h"

namespace mendfield::gated {

/// One frame or several of one size. Each array holds them one below the other, on the host or the device.
struct Frames {
  std::span<const Conditions> conditions;  ///< One for each frame.
  Offset size;                             ///< Of one result.
  /// In the input's unit, with NaN where unknown. If smaller than `size` they are coarse, and all known.
  ImageView values;
  ImageView noise{};       ///< Like `values`: standard deviations, or 0.
  ImageView confidence{};  ///< Like `values`, in (0, 1]. Only for frames that are noisy or to be repaired.
  ImageView photo{};       ///< Of `size`: grey, RGB or RGBA.
  float white = 255;
  linear::FootprintShape footprint = linear::FootprintShape::area;
  ImageView guess{};  ///< Of `size`, in the input's unit. Only for a model that follows guesses.

  [[nodiscard]] Offset measured_size() const {
    return {values.height / static_cast<int>(conditions.size()), values.width};
  }
};

class Scales {
 public:
  /// Builds the scales from 1 to 1 / 2^halvings.
  void read(const Frames& frames, Device device, int halvings);

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const Raster& raster(int halvings = 0) const { return all_[halvings].raster; }
  [[nodiscard]] const Evidence& evidence(int halvings = 0) const { return all_[halvings].evidence; }

  [[nodiscard]] bool is_coarse() const { return measured_raster_ != raster(); }
  [[nodiscard]] linear::FootprintShape footprint() const { return footprint_; }
  /// The measurements at their own size.
  [[nodiscard]] const Raster& measured_raster() const { return measured_raster_; }
  [[nodiscard]] const Evidence& measurements() const { return is_coarse() ? coarse_ : evidence(); }
  [[nodiscard]] const DeviceImage& values() const { return values_; }
  /// The first frame's, on the host.
  [[nodiscard]] const Conditions& conditions() const { return first_conditions_; }
  /// Whether exact measurements fix pixels of every frame.
  [[nodiscard]] bool has_fixed_pixels() const { return has_fixed_pixels_; }

 private:
  struct Scale {
    Raster raster;
    Evidence evidence;
  };

  void take_planes(const Frames& frames);
  void take_measurements(const Raster& raster, bool noisy, Evidence& evidence);

  Device device_ = Device::cpu;
  std::vector<Scale> all_;
  Raster measured_raster_;
  Evidence coarse_;
  linear::FootprintShape footprint_{};
  Conditions first_conditions_{};
  bool has_fixed_pixels_ = false;
  DeviceImage values_;
  PlaneStore store_;
  DeviceBuffer<Conditions> conditions_;
  std::array<DeviceBuffer<std::byte>, 5> copies_;
};

}  // namespace mendfield::gated
