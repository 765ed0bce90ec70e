#include "depth/prior/guide.h"

#include <cmath>

#include "depth/kernels/kernels.h"
#include "linear/axis_map.h"

namespace mendfield::depth {
namespace {

Pixels<const float> on_device(Device device, const Image<float>& image, PixelBuffer<float>& memory) {
  if (device == Device::cpu) return pixels_of(image);
  const Pixels<float> copy = memory.uninitialised(device, {image.height(), image.width()});
  upload(image, device, copy);
  return copy;
}

/// How much a fill without the guess may count: `most` near a measurement, fading to 0 with the city-block
/// distance.
void mark_nearness(Pixels<const float> measured, float most, Image<float>& nearness) {
  constexpr float kReach = 20;  // In pixels. It starts to fade at half of this.
  const auto [height, width] = measured.size;
  nearness.assign(height, width);
  for (const int step : {1, -1}) {
    for (int i = 0, y = step > 0 ? 0 : height - 1; i < height; ++i, y += step) {
      float* row = nearness.row(y);
      for (int x = 0; step > 0 && x < width; ++x) row[x] = std::isnan(measured(y, x)) ? 0 : kReach;
      for (int x = 0; i > 0 && x < width; ++x) row[x] = std::max(row[x], nearness(y - step, x) - 1);
      for (int k = 1, x = step > 0 ? 1 : width - 2; k < width; ++k, x += step)
        row[x] = std::max(row[x], row[x - step] - 1);
    }
  }
  for (float& value : nearness.elements()) value = most * std::min(value * (2 / kReach), 1.0F);
}

}  // namespace

void Guide::read(const ImageView& prior, const Frame& frame, Pixels<const float> believed,
                 const DepthOptions& options, Job& job) {
  whole_ = {};
  if (!prior.given()) return;
  kind_ = options.kind;
  is_sharp_ = options.edges != Edges::soft;
  const Pixels<const float> measured = on_host(frame.device, believed, host_values_);
  fitted_ = FittedPrior::of(prior, options.prior_kind != options.kind, measured, frame.size);
  job.set_figure("prior_weight", fitted_.values.empty() ? 0 : 1 - fitted_.doubt);
  job.lap("prior");
  if (!fitted_.was_fitted)
    return job.assume("The prior was left out: too few measurements lie where it is known.");
  if (fitted_.values.empty())
    return job.assume("The prior was left out: it does not explain the measurements.");
  if (fitted_.runs_backwards) job.assume("The prior runs the wrong way for its kind; check prior_kind.");

  whole_ = on_device(frame.device, fitted_.values, whole_memory_);
  with_gaps_ = fitted_.with_gaps.empty() ? Pixels<const float>{}
                                         : on_device(frame.device, fitted_.with_gaps, gaps_memory_);
  // A guess with less doubt than a network's usually has is a match for the measurements themselves.
  constexpr float kUsualDoubt = 0.25F;
  mark_nearness(measured, std::min(fitted_.doubt / kUsualDoubt, 1.0F), host_nearness_);
  nearness_ = on_device(frame.device, host_nearness_, nearness_memory_);
  if (!frame.is_coarse()) return;
  host_values_ = resampled(fitted_.values, linear::AxisMap::area(believed.size.y, frame.size.y),
                           linear::AxisMap::area(believed.size.x, frame.size.x));
  small_ = on_device(frame.device, host_values_, small_memory_);
}

void Guide::fill(Filler& filler, const Fill& task, StageCount& stages, Job& job) {
  if (!whole_) return filler.fill(task, stages, job);
  // Upsampling hardly leans on the guess, and two repairs might reject different measurements.
  const Offset size = task.maps.depth.size;
  const bool mixes = size == task.readings.values.size && !task.wrong;
  if (!mixes && !with_gaps_) return fill_with_guess(filler, task, stages, job);

  const Device device = job.device();
  Fill plain = task;
  plain.maps = {plain_depth_.uninitialised(device, size), plain_stddev_.uninitialised(device, size)};
  if (task.wrong) plain.wrong = plain_wrong_.uninitialised(device, size);
  stages.most += filler.stages(size, task.readings.values.size);
  filler.fill(plain, stages, job);
  Fill guided = task;
  if (!task.maps.stddev) guided.maps.stddev = guided_stddev_.uninitialised(device, size);
  fill_with_guess(filler, guided, stages, job);
  for_pixels(device, size,
             MixFills{with_gaps_, mixes ? nearness_ : Pixels<const float>{}, is_sharp_, plain.maps.depth,
                      plain.maps.stddev, plain.wrong, guided.maps.depth, guided.maps.stddev, guided.wrong});
}

void Guide::fill_with_guess(Filler& filler, Fill task, StageCount& stages, Job& job) {
  const Pixels<const float> guess = at_size(task.maps.depth.size);
  if (filler.habits().follows_guesses) {
    task.guess = {guess, fitted_.range, fitted_.doubt};
    return filler.fill(task, stages, job);
  }

  // The ratios keep the measurements' size, so that a stated noise still suits them.
  const Device device = job.device();
  Readings& readings = task.readings;
  const float typical = std::sqrt(fitted_.range.least) * std::sqrt(fitted_.range.most);
  const auto divide = [&](Pixels<const float>& values, PixelBuffer<float>& memory) {
    const Pixels<float> ratios = memory.uninitialised(device, values.size);
    for_pixels(device, values.size, ScaleByGuess{values, at_size(values.size), typical, true, ratios});
    values = ratios;
  };
  divide(readings.values, ratios_);
  if (readings.noise) divide(readings.noise, ratio_noise_);
  readings.survey = surveyor_.run(device, readings.values, kind_);
  filler.fill(task, stages, job);
  for (const Pixels<float>& map : {task.maps.depth, task.maps.stddev}) {
    if (map) for_pixels(device, map.size, ScaleByGuess{map, guess, typical, false, map});
  }
}

}  // namespace mendfield::depth
