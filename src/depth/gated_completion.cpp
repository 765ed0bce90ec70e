#include "depth/gated_completion.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"

namespace mendfield::depth {
namespace {

int solving_stages(const gated::Pipeline& pipeline) {
  return static_cast<int>(pipeline.size()) - (pipeline.back().solver == gated::SolverKind::none ? 1 : 0);
}

/// Other models upsample as they do on a GPU, or as they did in the first release.
bool upsamples_as_cascade(const gated::Description& description) {
  return description.uses_multigrid() && description.pipeline(true).front().halvings > 0;
}

bool has_sharp_edges(const gated::Description& description, const DepthOptions& options) {
  return options.edges ? options.edges == Edges::sharp : description.sharp;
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
  if (frame.is_coarse() && upsamples_as_cascade(field.description) &&
      has_sharp_edges(field.description, options) && options.kind == DepthKind::depth &&
      pass.readings.noise.empty()) {
    flat_surfaces_.smooth(pass.readings.map.values, result.depth,
                          options.uncertainty ? &result.stddev : nullptr);
  }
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
  const Offset measured{readings.map.values.height(), readings.map.values.width()};
  const bool is_coarse = pass.size != measured;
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
      .sharp = !pass.prepares_upsampling && has_sharp_edges(description, options)};
  conditions.levels.limits_input = true;
  const gated::Frames frames{{&conditions, 1},
                             pass.size,
                             readings.map.values,
                             readings.noise,
                             readings.confidence,
                             photo.view(),
                             static_cast<float>(photo.white()),
                             shape_of(options.footprint)};
  strips_.clear();
  if (!is_coarse) cut_thin_frame(readings.map.values, strips_);
  if (is_coarse && upsamples_as_cascade(description)) cut_for_upsampling(measured, pass.size, strips_);
  if (strips_.empty()) {
    run_stages(frames, options.uncertainty, 0, 1, job);
    return write(pass.size, pass.depth, options.uncertainty ? &pass.stddev : nullptr,
                 conditions.repair ? &rejected_ : nullptr);
  }

  pass.depth.assign(pass.size.y, pass.size.x);
  if (options.uncertainty) pass.stddev.assign(pass.size.y, pass.size.x);
  if (conditions.repair) rejected_.assign(pass.size.y, pass.size.x);
  const int count = static_cast<int>(strips_.size());
  for (int i = 0; i < count; ++i) {
    const Strip& strip = strips_[i];
    gated::Frames part = frames;
    part.size = strip.result.size;
    part.photo = strip.result.of(part.photo);
    for (ImageView* view : {&part.values, &part.noise, &part.confidence}) *view = strip.measured.of(*view);
    run_stages(part, options.uncertainty, i, count, job);
    write(part.size, strip_depth_, options.uncertainty ? &strip_stddev_ : nullptr,
          conditions.repair ? &strip_rejected_ : nullptr);
    strip.paste(strip_depth_, pass.depth);
    if (options.uncertainty) strip.paste(strip_stddev_, pass.stddev);
    if (conditions.repair) strip.paste(strip_rejected_, rejected_);
  }
}

void GatedCompletion::run_stages(const gated::Frames& frames, bool uncertainty, int strip, int strips,
                                 Job& job) {
  const bool is_coarse = frames.size != Offset{frames.values.height, frames.values.width};
  executor_.prepare(loaded_, frames, {.uncertainty = uncertainty});
  job.lap("prepare");
  const int solving = solving_stages(field_->description.pipeline(is_coarse)) - executor_.skipped_stages();
  if (strip == 0) stage_count_ -= executor_.skipped_stages();
  for (int stage = 0; stage < executor_.stage_count(); ++stage) {
    if (stage < solving)
      job.report("stages", stages_done_ + (strip * solving + stage) / strips, stage_count_);
    solver_iterations_ += executor_.run_stage(stage);
  }
  if (strip + 1 == strips) stages_done_ += solving;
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
