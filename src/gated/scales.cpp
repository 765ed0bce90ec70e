#include "gated/scales.h"

#include <algorithm>
#include <cmath>

namespace mendfield::gated {

void Scales::read(const Frames& frames, Device device, int halvings) {
  const int images = static_cast<int>(frames.conditions.size());
  device_ = device;
  footprint_ = frames.footprint;
  measured_raster_ = {images, frames.values.height / images, frames.values.width};
  all_.assign(1, {{images, frames.size.y, frames.size.x}, {}});
  while (std::ssize(all_) <= halvings) all_.push_back({all_.back().raster.halved(), {}});
  first_conditions_ = frames.conditions[0];
  has_fixed_pixels_ =
      !is_coarse() && std::ranges::none_of(frames.conditions, [](const Conditions& conditions) {
        return conditions.noisy || conditions.repair;
      });
  conditions_.upload(device, frames.conditions);
  store_.lay_out(device, [&] { take_planes(frames); });

  values_ = device_image("depth", frames.values, device, copies_[0]);
  Sweep(device, measured_raster_)
      .run(ReadMeasurements{values_, device_image("noise", frames.noise, device, copies_[1]),
                            device_image("confidence", frames.confidence, device, copies_[2]),
                            measurements()});
  Sweep(device, raster())
      .run(ReadPhoto{device_image("color", frames.photo, device, copies_[3]), 255 / frames.white,
                     device_image("prior", frames.guess, device, copies_[4]), evidence()});
  for (int i = 1; i <= halvings; ++i) {
    Sweep(device, raster(i))
        .run(Halve{evidence(i - 1), {raster(i - 1).height, raster(i - 1).width}, evidence(i)});
  }
}

void Scales::take_planes(const Frames& frames) {
  coarse_ = {.conditions = conditions_.address()};
  if (is_coarse()) take_measurements(measured_raster_, frames.noise.given(), coarse_);
  const float per_row = static_cast<float>(measured_raster_.height) / static_cast<float>(frames.size.y);
  const float per_column = static_cast<float>(measured_raster_.width) / static_cast<float>(frames.size.x);
  for (int i = 0; i < std::ssize(all_); ++i) {
    auto& [raster, evidence] = all_[i];
    evidence = {.conditions = conditions_.address(),
                .colour = store_.take(raster, 3),
                .log2_ratio = -std::log2(per_row * per_column) / 2,
                .blocks_per_row = std::ldexp(per_row, i),
                .blocks_per_column = std::ldexp(per_column, i)};
    if (is_coarse()) continue;
    take_measurements(raster, frames.noise.given(), evidence);
    evidence.guess = store_.take(raster, frames.guess.given() ? 1 : 0);
    if (i == 0) {
      // One measurement is both its pixel's largest and its smallest.
      evidence.extremes = evidence.measured;
      evidence.extremes.channel_stride = 0;
    } else {
      evidence.extremes = store_.take(raster, 2);
      evidence.centroid = store_.take(raster, 2);
    }
  }
}

void Scales::take_measurements(const Raster& raster, bool noisy, Evidence& evidence) {
  evidence.measured = store_.take(raster, 1);
  evidence.coverage = store_.take(raster, 1);
  evidence.noise = store_.take(raster, noisy ? 1 : 0);
}

}  // namespace mendfield::gated
