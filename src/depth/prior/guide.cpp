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

}  // namespace

void Guide::read(const ImageView& prior, const Frame& frame, Pixels<const float> believed,
                 const DepthOptions& options, Job& job) {
  whole_ = {};
  if (!prior.given()) return;
  kind_ = options.kind;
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
  if (!frame.is_coarse()) return;
  host_values_ = resampled(fitted_.values, linear::AxisMap::area(believed.size.y, frame.size.y),
                           linear::AxisMap::area(believed.size.x, frame.size.x));
  small_ = on_device(frame.device, host_values_, small_memory_);
}

void Guide::fill(Filler& filler, const Fill& task, StageCount& stages, Job& job) {
  if (!whole_) return filler.fill(task, stages, job);
  fill_with_guess(filler, task, stages, job);
  if (!with_gaps_) return;

  const Device device = job.device();
  const Offset size = task.maps.depth.size;
  Fill plain = task;
  plain.maps.depth = plain_depth_.uninitialised(device, size);
  if (task.maps.stddev) plain.maps.stddev = plain_stddev_.uninitialised(device, size);
  if (task.wrong) plain.wrong = plain_wrong_.uninitialised(device, size);
  stages.most += filler.stages(size, task.readings.values.size, static_cast<bool>(task.wrong));
  filler.fill(plain, stages, job);
  for_pixels(device, size,
             CoverGaps{with_gaps_, plain.maps.depth, plain.maps.stddev, plain.wrong, task.maps.depth,
                       task.maps.stddev, task.wrong});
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
