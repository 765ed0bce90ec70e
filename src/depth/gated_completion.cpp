#include "depth/gated_completion.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "depth/strips.h"

namespace mendfield::depth {
namespace {

int solving_stages(const gated::Pipeline& pipeline) {
  return static_cast<int>(pipeline.size()) - (pipeline.back().solver == gated::SolverKind::none ? 1 : 0);
}

/// Where a kernel writes `image`: into it on the CPU, and otherwise into `buffer`.
template <class T>
Address<T> target_for(Image<T>& image, Offset size, Device device, DeviceBuffer<T>& buffer) {
  if (Offset{image.height(), image.width()} != size) image.assign(size.y, size.x);
  return device == Device::cpu ? Address<T>(image.row(0))
                               : buffer.uninitialised(device, image.elements().size());
}

}  // namespace

void GatedCompletion::start(const gated::GatedField& field, int stages, Job& job) {
  if (field_ != &field) loaded_.load(field, job.device());
  field_ = &field;
  stages_done_ = 0;
  stage_count_ = stages;
  solver_iterations_ = 0;
}

void GatedCompletion::judge(const gated::GatedField& field, Frame& frame, const DepthOptions& options,
                            Job& job) {
  start(field, solving_stages(field.description.pixels), job);
  const Offset size{frame.values().height(), frame.values().width()};
  run_pass({frame.readings, frame.range, size, frame.is_coarse(), mended_.map.values, mended_stddev_},
           frame.photo_at(size), options, job);
}

void GatedCompletion::run(const gated::GatedField& field, Frame& frame, const DepthOptions& options, Job& job,
                          DepthResult& result) {
  const bool two_passes =
      frame.is_coarse() && (options.repair || frame.range.known < std::ssize(frame.values().elements()));
  start(field,
        solving_stages(field.description.pipeline(frame.is_coarse())) +
            (two_passes ? solving_stages(field.description.pixels) : 0),
        job);
  if (two_passes) mend_coarse_pixels(frame, options, job);
  const Pass pass{two_passes ? mended_ : frame.readings,
                  two_passes ? mended_.map.range() : frame.range,
                  frame.size(),
                  false,
                  result.depth,
                  result.stddev};
  run_pass(pass, frame.photo_at(frame.size()), options, job);
  if (two_passes && options.uncertainty) {
    parallel_rows(frame.size().y, frame.size().x, [&](int y) {
      for (int x = 0; x < frame.size().x; ++x) {
        const Offset coarse = frame.covering(y, x);
        if (std::isnan(frame.values()(coarse.y, coarse.x)) ||
            (options.repair && rejected_(coarse.y, coarse.x) != 0))
          result.stddev(y, x) = std::hypot(result.stddev(y, x), mended_stddev_(coarse.y, coarse.x));
      }
    });
  }
  job.set_figure("solver_iterations", solver_iterations_);
  job.stop(StopReason::completed, stage_count_);
}

/// Fills and repairs coarse pixels at their own size, where their holes are small.
void GatedCompletion::mend_coarse_pixels(Frame& frame, const DepthOptions& options, Job& job) {
  const Offset size{frame.values().height(), frame.values().width()};
  run_pass({frame.readings, frame.range, size, true, mended_.map.values, mended_stddev_},
           frame.photo_at(size), options, job);
  mended_.noise = frame.readings.noise;
  const auto measured = frame.values().elements();
  for (std::size_t i = 0; i < measured.size(); ++i) {
    if (!std::isnan(measured[i]) && (!options.repair || rejected_.elements()[i] == 0)) {
      mended_.map.values.elements()[i] = measured[i];
    } else if (!mended_.noise.empty()) {
      mended_.noise.elements()[i] = static_cast<float>(options.noise.value_or(0));
    }
  }
}

void GatedCompletion::run_pass(const Pass& pass, const Photo& photo, const DepthOptions& options, Job& job) {
  const gated::Description& description = field_->description;
  const Readings& readings = pass.readings;
  const bool is_coarse = pass.size != Offset{readings.map.values.height(), readings.map.values.width()};
  gated::Conditions conditions{
      .levels =
          description.is_logarithmic(is_coarse)
              ? logarithmic_levels(pass.range, options.kind, static_cast<float>(options.noise.value_or(0)))
              : readings.fit_scale(pass.range, pass.size, options).levels(pass.range),
      .has_photo = photo.given(),
      .metric = options.kind == DepthKind::depth,
      .noisy = !readings.noise.empty(),
      .averaged = pass.prepares_upsampling,
      .repair = options.repair && !is_coarse,
      .sharp =
          !pass.prepares_upsampling && (options.edges ? options.edges == Edges::sharp : description.sharp)};
  conditions.levels.limits_input = true;
  const gated::Frames frames{{&conditions, 1},
                             pass.size,
                             readings.map.values,
                             readings.noise,
                             readings.confidence,
                             photo.view(),
                             static_cast<float>(photo.white()),
                             shape_of(options.footprint)};
  const std::vector<Strip> strips = is_coarse ? std::vector<Strip>() : strips_of(readings.map.values);
  if (strips.empty()) {
    run_stages(frames, options.uncertainty, true, job);
    return write(pass.size, pass.depth, options.uncertainty ? &pass.stddev : nullptr,
                 conditions.repair ? &rejected_ : nullptr);
  }

  Image<float> depth;
  Image<float> stddev;
  Image<std::uint8_t> rejected;
  pass.depth.assign(pass.size.y, pass.size.x);
  if (options.uncertainty) pass.stddev.assign(pass.size.y, pass.size.x);
  if (conditions.repair) rejected_.assign(pass.size.y, pass.size.x);
  for (const Strip& strip : strips) {
    gated::Frames part = frames;
    part.size = strip.size;
    for (ImageView* view : {&part.values, &part.noise, &part.confidence, &part.photo})
      *view = strip.of(*view);
    run_stages(part, options.uncertainty, &strip == &strips.back(), job);
    write(strip.size, depth, options.uncertainty ? &stddev : nullptr,
          conditions.repair ? &rejected : nullptr);
    strip.paste(depth, pass.depth);
    if (options.uncertainty) strip.paste(stddev, pass.stddev);
    if (conditions.repair) strip.paste(rejected, rejected_);
  }
}

void GatedCompletion::run_stages(const gated::Frames& frames, bool uncertainty, bool reports, Job& job) {
  const bool is_coarse = frames.size != Offset{frames.values.height, frames.values.width};
  executor_.prepare(loaded_, frames, {.uncertainty = uncertainty});
  job.lap("prepare");
  const int solving = solving_stages(field_->description.pipeline(is_coarse)) - executor_.skipped_stages();
  stage_count_ -= executor_.skipped_stages();
  for (int stage = 0; stage < executor_.stage_count(); ++stage) {
    if (reports && stage < solving) job.report("stages", stages_done_++, stage_count_);
    solver_iterations_ += executor_.run_stage(stage);
  }
  job.lap("stages");
}

void GatedCompletion::write(Offset size, Image<float>& depth, Image<float>* stddev,
                            Image<std::uint8_t>* rejected) {
  const Device device = loaded_.device();
  gated::ResultArrays arrays{target_for(depth, size, device, device_depth_)};
  if (stddev != nullptr) arrays.stddev = target_for(*stddev, size, device, device_stddev_);
  if (rejected != nullptr) arrays.rejected = target_for(*rejected, size, device, device_rejected_);
  executor_.write(arrays);
  if (device == Device::cpu) return;
  device_depth_.download(depth.elements());
  if (stddev != nullptr) device_stddev_.download(stddev->elements());
  if (rejected != nullptr) device_rejected_.download(rejected->elements());
}

}  // namespace mendfield::depth
