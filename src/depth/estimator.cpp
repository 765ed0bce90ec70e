#include "depth/estimator.h"

#include "core/model_contents.h"
#include "depth/default_model.h"
#include "depth/kernels/kernels.h"
#include "depth/staged.h"
#include "experts/expert_field.h"
#include "gated/executor.h"

namespace mendfield::depth {
namespace {

std::unique_ptr<Filler> make_filler(const Model& model, const DepthOptions& options) {
  if (model.kind() == gated::GatedField::kKind) return make_gated_filler(model, options);
  require(model.kind() == experts::ExpertField::kKind,
          "depth completion needs a model of kind 'gated' or 'field', and this one is of kind '{}'",
          model.kind());
  return make_expert_filler(model, options);
}

/// A handful of measurements can look like a plane whatever the scene is.
void widen_if_hardly_measured(Device device, const ValueRange& range, Pixels<float> stddev) {
  constexpr int kHandful = 8;
  if (!stddev || range.known > kHandful) return;
  for_pixels(device, stddev.size,
             RaiseDeviation{0.6F * std::abs(range.most) / static_cast<float>(range.known), {}, stddev});
}

}  // namespace

Estimator::Estimator(const DepthOptions& options)
    : options_(options),
      screening_options_{.kind = options.kind, .noise = options.noise, .edges = options.edges},
      chosen_(options.kind == DepthKind::height
                  ? make_terrain_filler(options)
                  : make_filler(options.model ? *options.model : load_model(kDefaultModel), options)),
      filler_(chosen_.get()) {}

Filler& Estimator::filler_for(const Frame& frame, Job& job) {
  const ValueRange& range = frame.readings.survey.range;
  const bool spans_too_far =
      options_.kind == DepthKind::depth && range.least > 0 && range.most > kWidestCoarseRatio * range.least;
  if (!chosen_->habits().defers_wide_ranges || !frame.is_coarse() || !spans_too_far) return *chosen_;
  job.assume("The model is '{}', because the coarse distances span more than two powers of ten.",
             kWideRangeModel);
  if (!for_wide_range_) for_wide_range_ = make_filler(load_model(kWideRangeModel), options_);
  return *for_wide_range_;
}

/// The model that finds wrong measurements.
Filler& Estimator::screener() {
  if (filler_->habits().repairs) return *filler_;
  if (!builtin_screener_) builtin_screener_ = make_filler(load_model(kDefaultModel), screening_options_);
  return *builtin_screener_;
}

Grounds Estimator::run(const Frame& frame, const ImageView& prior, const EstimateMaps& maps,
                       Pixels<std::uint8_t> rejected, Job& job) {
  filler_ = &filler_for(frame, job);
  const Filler::Habits habits = filler_->habits();
  const Offset own_size = frame.values.size;
  Grounds grounds{frame.values, frame.readings};
  if (habits.hides_strays && !frame.is_coarse()) {
    grounds.believed.values =
        options_.repair ? strays_.without_seen_past(frame, options_.kind) : strays_.run(frame, options_.kind);
  }
  guide_.read(prior, frame, grounds.believed.values, options_, job);

  // Coarse measurements are repaired and filled at their own size, where their holes are small.
  const bool mends =
      frame.is_coarse() && !habits.upsamples_holes && (options_.repair || frame.readings.has_holes());
  const bool fills_own_size = mends || !frame.is_coarse();
  EstimateMaps own_maps = maps;
  if (frame.is_coarse() && (mends || options_.repair)) {
    own_maps = {small_depth_.uninitialised(frame.device, own_size),
                maps.stddev ? small_stddev_.uninitialised(frame.device, own_size) : Pixels<float>{}};
  }
  stages_ = {0, (options_.repair ? screener().stages(own_size, own_size, true) : 0) +
                    (fills_own_size ? filler_->stages(own_size, own_size, false) : 0) +
                    (frame.is_coarse() ? filler_->stages(frame.size, own_size, false) : 0)};

  if (options_.repair) {
    repair(frame, own_maps, fills_own_size, rejected, grounds, job);
  } else if (fills_own_size) {
    guide_.fill(*filler_, task_at_own_size(frame, grounds.believed, own_maps), stages_, job);
  }
  if (mends) {
    upsample_mended(frame, grounds.believed, own_maps, maps, job);
  } else if (frame.is_coarse()) {
    guide_.fill(*filler_, {grounds.believed, frame.photo, maps}, stages_, job);
  }
  if (!options_.repair) clear(frame.device, rejected);
  if (options_.kind != DepthKind::height)
    widen_if_hardly_measured(frame.device, grounds.believed.survey.range, maps.stddev);
  return grounds;
}

Fill Estimator::task_at_own_size(const Frame& frame, const Readings& readings, const EstimateMaps& maps) {
  return {readings, resizer_.at_size(frame.photo, frame.values.size), maps, frame.is_coarse()};
}

/// The screener's own estimate stands, unless another model is to fill, or so many measurements are wrong
/// that they have misled its first stages. Its deviations always count, since only it knows how far the
/// measurements that it kept may be off.
void Estimator::repair(const Frame& frame, const EstimateMaps& maps, bool must_fill,
                       Pixels<std::uint8_t> rejected, Grounds& grounds, Job& job) {
  constexpr double kManyRejected = 0.02;
  Fill task = task_at_own_size(frame, grounds.believed, maps);
  task.wrong = wrong_.uninitialised(frame.device, frame.values.size);
  guide_.fill(screener(), task, stages_, job);
  const auto count = static_cast<double>(reject(frame, task.wrong, rejected, grounds));
  job.set_figure("rejected_pixels", count);

  const bool by_another = &screener() != filler_;
  const bool was_misled = filler_->habits().refills && !frame.is_coarse() && !frame.readings.noise &&
                          count > kManyRejected * static_cast<double>(frame.known);
  if (!must_fill || !(by_another || was_misled)) return;
  task.readings = grounds.believed;
  task.wrong = {};
  task.maps.stddev = by_another && maps.stddev
                         ? refilled_stddev_.uninitialised(frame.device, maps.stddev.size)
                         : Pixels<float>{};
  guide_.fill(*filler_, task, stages_, job);
  if (task.maps.stddev)
    for_pixels(frame.device, maps.stddev.size, RaiseDeviation{0, task.maps.stddev, maps.stddev});
}

/// Returns how many it rejected. That is none if none would be left.
std::int64_t Estimator::reject(const Frame& frame, Pixels<const std::uint8_t> wrong,
                               Pixels<std::uint8_t> rejected, Grounds& grounds) {
  const Device device = frame.device;
  const Pixels<float> kept = kept_.uninitialised(device, wrong.size);
  const Pixels<float> believed = believed_.uninitialised(device, wrong.size);
  clear(device, rejected);
  for_pixels(device, wrong.size,
             Reject{frame.values, grounds.believed.values, wrong,
                    device_image("region", options_.region, device, region_copy_), kept, believed, rejected});
  grounds.believed.confidence = {};
  const Survey survey = surveyor_.run(device, believed, options_.kind);
  if (survey.range.known == 0) {
    clear(device, rejected);
    return 0;
  }
  grounds = {kept, {believed, survey, frame.readings.noise}};
  // Only outside a region is a measurement kept that was not seen.
  return frame.known -
         (!options_.region.given() ? survey : surveyor_.run(device, kept, options_.kind)).range.known;
}

void Estimator::upsample_mended(const Frame& frame, const Readings& believed, const EstimateMaps& small,
                                const EstimateMaps& maps, Job& job) {
  const Device device = frame.device;
  const Pixels<float> noise =
      believed.noise ? mended_noise_.uninitialised(device, small.depth.size) : Pixels<float>{};
  for_pixels(device, small.depth.size,
             MendCoarse{believed.values, believed.noise, static_cast<float>(options_.noise.value_or(0)),
                        small.depth, noise});
  guide_.fill(*filler_,
              {{small.depth, surveyor_.run(device, small.depth, options_.kind), noise}, frame.photo, maps},
              stages_, job);
  if (maps.stddev)
    for_pixels(device, frame.size, AddCoarseDeviation{believed.values, small.stddev, maps.stddev});
}

}  // namespace mendfield::depth
