#include "depth/flat_surfaces.h"

#include "depth/kernels/kernels.h"

namespace mendfield::depth {

void FlatSurfaces::smooth(Device device, Pixels<const float> coarse, Pixels<float> upsampled,
                          Pixels<float> stddev) {
  if (coarse.size.y < 3 || coarse.size.x < 3) return;
  const Pixels<float> smoothed = smoothed_.uninitialised(device, coarse.size);
  const Pixels<float> own_flatness = own_flatness_.uninitialised(device, coarse.size);
  const Pixels<float> flatness = flatness_.uninitialised(device, coarse.size);
  for_pixels(device, coarse.size, MeasureBend{coarse, smoothed, own_flatness});
  for_pixels(device, coarse.size, SpreadBend{own_flatness, flatness});
  tables_.prepare(device, coarse.size, upsampled.size);
  for_pixels(device, upsampled.size,
             Flatten{tables_.down(), tables_.across(), smoothed, flatness, upsampled, stddev});
}

}  // namespace mendfield::depth
