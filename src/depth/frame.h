// The first step: one call's depth map and photo, checked and brought to a common form on the job's device.
#pragma once

#include "compute/job.h"
#include "core/photo.h"
#include "depth/readings.h"
#include "depth/registration.h"

namespace mendfield::depth {

/// It views memory that stands until its reader's next frame.
struct Frame {
  Device device = Device::cpu;
  Offset size;  ///< The result's.
  Photo photo;  ///< Of that size, or absent.
  /// The depth map at its own size, with NaN where it is unknown, and the number of its measurements.
  Pixels<const float> map;
  std::int64_t known = 0;
  /// The same as it was given, if its +inf means that nothing is in range.
  DeviceImage with_infinities;
  /// `map`, unless that holds samples of single pixels, which are here on the result's grid.
  Pixels<const float> values;
  /// What a model may see of `values`: all but wild ones.
  Readings readings;

  [[nodiscard]] bool is_coarse() const { return values.size != size; }
  /// For kernels. The reader has aligned it.
  [[nodiscard]] DeviceImage device_photo() const;
};

class FrameReader {
 public:
  /// The frame may have no measurement. It waits for the device.
  Frame read(const ImageView& depth, const ImageView& color, const ImageView& confidence,
             const DepthOptions& options, Job& job);

 private:
  Photo read_photo(const ImageView& color, Device device);
  void weigh(const ImageView& confidence, const DepthOptions& options, Pixels<float> values,
             Readings& readings, Job& job);
  Pixels<BlackTally> tally_black(const Frame& frame);
  bool is_masked(Device device, Pixels<const BlackTally> runs);
  void hide_wild_values(DepthKind kind, Frame& frame, Job& job);
  void place_points(Frame& frame);

  DepthReader depth_reader_;
  Surveyor surveyor_;
  PhotoResizer resizer_;
  DeviceBuffer<std::byte> photo_copy_;
  Image<float> given_confidence_;
  PixelBuffer<float> map_, noise_, weights_, confidence_, tame_;
  std::array<PixelBuffer<float>, 4> placed_;
  PixelBuffer<BlackTally> black_runs_;
  Image<BlackTally> host_black_runs_;
};

}  // namespace mendfield::depth
