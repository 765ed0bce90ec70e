#include "depth/strays.h"

#include "depth/kernels/kernels.h"

namespace mendfield::depth {

Pixels<const float> StrayFilter::run(const Frame& frame, DepthKind kind) {
  const Readings& readings = frame.readings;
  const ValueRange& range = readings.survey.range;
  const Offset size = readings.values.size;
  // A cell holds about one measurement.
  const auto side = static_cast<int>(std::lround(
      std::sqrt(static_cast<double>(readings.values.count()) / static_cast<double>(range.known))));
  const auto cells = [&](int of_side) {
    return Offset{(size.y - 1) / of_side + 1, (size.x - 1) / of_side + 1};
  };
  samples_.uninitialised(frame.device, cells(2));  // So that no later frame of this size needs more.
  Pixels<Offset> samples;
  if (side > 1) {
    samples = samples_.uninitialised(frame.device, cells(side));
    for_pixels(frame.device, samples.size, PickSamples{readings.values, side, samples});
  }
  const Pixels<float> rest = rest_.uninitialised(frame.device, size);
  for_pixels(frame.device, size,
             HideStrays{readings.values, readings.noise, frame.device_photo(),
                        static_cast<float>(frame.photo.white()), logarithmic_levels(range, kind, 0).offset,
                        side, samples, rest});
  return rest;
}

Pixels<const float> StrayFilter::without_seen_past(const Frame& frame, DepthKind kind) {
  const Readings& readings = frame.readings;
  if (kind != DepthKind::depth || !readings.survey.is_scattered || readings.survey.range.least <= 0)
    return readings.values;
  const Pixels<float> rest = rest_.uninitialised(frame.device, readings.values.size);
  for_pixels(frame.device, rest.size, HideSeenPast{readings.values, readings.noise, rest});
  return rest;
}

}  // namespace mendfield::depth
