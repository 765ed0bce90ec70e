// Fills a frame with a gated field, on any device.
#include "compute/spare.h"
#include "depth/filler.h"
#include "depth/flat_surfaces.h"
#include "depth/kernels/kernels.h"
#include "depth/strips.h"
#include "gated/executor.h"

namespace mendfield::depth {
namespace {

Spare<gated::Executor>& spare_executor() {
  static Spare<gated::Executor> spare;
  return spare;
}

class GatedFiller final : public Filler {
 public:
  GatedFiller(const Model& model, const DepthOptions& options)
      : model_(model), field_(model_.contents().decoded<gated::GatedField>()), options_(options) {
    require(options.method != Method::mean,
            "a gated model cannot run the method 'mean'; use 'fast', or the model 'joint'");
  }

  GatedFiller(GatedFiller&&) = delete;
  ~GatedFiller() override {
    if (executor_ && may_be_kept_) spare_executor().keep(std::move(executor_));
  }

  [[nodiscard]] Habits habits() const override {
    const gated::Description& model = field_.description;
    return {model.can_repair(),      model.refills,           model.hides_strays, model.widens, false,
            model.follows_guesses(), model.defers_wide_ranges};
  }

  [[nodiscard]] int stages(Offset size, Offset measured_size, bool repair) const override {
    const gated::Conditions conditions{.metric = options_.kind == DepthKind::depth, .repair = repair};
    return static_cast<int>(gated::stages_for(field_.description, size, measured_size, conditions).size());
  }

  void fill(const Fill& task, StageCount& count, Job& job) override {
    const Device device = job.device();
    const Readings& readings = task.readings;
    gated::Conditions conditions = conditions_for(task, device);
    if (task.guess.values && !is_coarse(task)) reach_guess(task.guess.range, conditions.levels);
    cut_into_strips(task, device);
    if (!is_loaded_) loaded_.load(field_, device);
    is_loaded_ = true;

    const gated::Frames frames{{&conditions, 1},
                               task.maps.depth.size,
                               readings.values.view(device),
                               readings.noise.view(device),
                               readings.confidence.view(device),
                               task.photo.view(),
                               static_cast<float>(task.photo.white()),
                               shape_of(options_.footprint),
                               task.guess.values.view(device)};
    if (strips_.empty()) run(frames, task.maps, task.wrong, count, 0, job);
    for (int i = 0; i < std::ssize(strips_); ++i) run_strip(frames, task, count, i, job);
    count.done += stages(frames.size, readings.values.size, conditions.repair);

    if (is_coarse(task) && field_.description.flattens && conditions.sharp && conditions.metric &&
        !conditions.noisy)
      flat_surfaces_.smooth(device, readings.values, task.maps.depth, task.maps.stddev);
  }

  void summarise(const StageCount& count, Job& job) override {
    job.set_figure("solver_iterations", executor_ ? executor_->take_iterations() : 0);
    job.stop(StopReason::completed, count.done);
  }

 private:
  static bool is_coarse(const Fill& task) { return task.readings.values.size != task.maps.depth.size; }

  gated::Conditions conditions_for(const Fill& task, Device device) {
    const gated::Description& model = field_.description;
    const Readings& readings = task.readings;
    const ValueRange& range = readings.survey.range;
    return {.levels =
                model.is_logarithmic(is_coarse(task))
                    ? logarithmic_levels(range, options_.kind, static_cast<float>(options_.noise.value_or(0)))
                    : fit_scale(on_host(device, readings.values, host_values_), range, task.maps.depth.size,
                                options_)
                          .levels(range),
            .has_photo = task.photo.given() || task.guess.values,
            .metric = options_.kind == DepthKind::depth,
            .noisy = static_cast<bool>(readings.noise),
            .averaged = task.is_averaged,
            .repair = static_cast<bool>(task.wrong),
            .sharp = !task.is_averaged && (options_.edges ? options_.edges == Edges::sharp : model.sharp),
            .doubt = task.guess.doubt};
  }

  void cut_into_strips(const Fill& task, Device device) {
    const Pixels<const float> values = task.readings.values;
    strips_.clear();
    if (is_coarse(task)) {
      if (field_.description.strips) cut_for_upsampling(values.size, task.maps.depth.size, strips_);
    } else if (is_long_and_thin(values.size)) {
      cut_thin_frame(on_host(device, values, host_values_), strips_);
    } else if (field_.description.strips_pixels && is_large(values.size)) {
      cut_large_frame(on_host(device, values, host_values_), strips_);
    }
  }

  void run(const gated::Frames& frames, const EstimateMaps& maps, Pixels<std::uint8_t> wrong,
           const StageCount& count, int strip, Job& job) {
    const bool is_small = job.device() == Device::cpu && maps.depth.count() <= kMostPixelsKept;
    if (!executor_) {
      executor_ = is_small ? spare_executor().take() : std::make_unique<gated::Executor>();
      executor_->take_iterations();  // Those of its last owner.
    }
    // An exception may leave it half laid out.
    const bool was_small = std::exchange(may_be_kept_, false);
    executor_->prepare(loaded_, frames, {.uncertainty = static_cast<bool>(maps.stddev)});
    job.lap("prepare");
    const int counted = stages(frames.size, frames.measured_size(), frames.conditions[0].repair);
    const int strips = std::max(static_cast<int>(strips_.size()), 1);
    for (int stage = 0; stage < executor_->stage_count(); ++stage) {
      if (stage < counted) job.report("stages", count.done + (strip * counted + stage) / strips, count.most);
      executor_->run_stage(stage);
    }
    executor_->write({maps.depth.first, maps.stddev.first, wrong.first});
    may_be_kept_ = was_small && is_small;
    job.lap("stages");
  }

  void run_strip(gated::Frames frames, const Fill& task, const StageCount& count, int index, Job& job) {
    const Strip& strip = strips_[index];
    frames.size = strip.result.size;
    for (ImageView* view : {&frames.photo, &frames.guess}) *view = strip.result.of(*view);
    for (ImageView* view : {&frames.values, &frames.noise, &frames.confidence})
      *view = strip.measured.of(*view);
    const auto part_for = [&]<class T>(Pixels<T> whole, PixelBuffer<T>& buffer) {
      return whole ? buffer.uninitialised(job.device(), frames.size) : Pixels<T>{};
    };
    const EstimateMaps maps{part_for(task.maps.depth, strip_depth_),
                            part_for(task.maps.stddev, strip_stddev_)};
    const Pixels<std::uint8_t> wrong = part_for(task.wrong, strip_wrong_);
    run(frames, maps, wrong, count, index, job);

    const Offset own = strip.own_end - strip.own_first;
    const auto paste = [&]<class T>(Pixels<T> part, Pixels<T> whole) {
      if (!whole) return;
      for_pixels(job.device(), own,
                 CopyPixels<T>{part.part(strip.own_first, own),
                               whole.part(strip.result.corner + strip.own_first, own)});
    };
    paste(maps.depth, task.maps.depth);
    paste(maps.stddev, task.maps.stddev);
    paste(wrong, task.wrong);
  }

  Model model_;
  const gated::GatedField& field_;
  const DepthOptions& options_;
  bool is_loaded_ = false;
  gated::LoadedField loaded_;
  std::unique_ptr<gated::Executor> executor_;
  bool may_be_kept_ = true;
  Image<float> host_values_;
  std::vector<Strip> strips_;
  PixelBuffer<float> strip_depth_, strip_stddev_;
  PixelBuffer<std::uint8_t> strip_wrong_;
  FlatSurfaces flat_surfaces_;
};

}  // namespace

std::unique_ptr<Filler> make_gated_filler(const Model& model, const DepthOptions& options) {
  return std::make_unique<GatedFiller>(model, options);
}

}  // namespace mendfield::depth
