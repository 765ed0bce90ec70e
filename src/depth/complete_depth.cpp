#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "depth/default_model.h"
#include "depth/field_completion.h"
#include "depth/gated_completion.h"
#include "depth/prior/prior_fusion.h"
#include "depth/rejection.h"
#include "depth/video/steadier.h"
#include "depth/wanted_pixels.h"
#include "mendfield/depth.h"

namespace mendfield {

class DepthCompleter::State {
 public:
  explicit State(DepthOptions options, const VideoOptions& video = {})
      : options_(std::move(options)),
        video_(video),
        wants_stddev_(options_.uncertainty),
        steadier_(video),
        model_(options_.model ? *options_.model : load_model(depth::kDefaultModel)) {
    const bool is_gated = model_.kind() == gated::GatedField::kKind;
    require(is_gated || model_.kind() == experts::ExpertField::kKind,
            "depth completion needs a model of kind 'gated' or 'field', and this one is of kind '{}'",
            model_.kind());
    require(!is_gated || options_.method != Method::mean,
            "a gated model cannot run the method 'mean'; use 'fast', or the model 'joint'");
    if (is_gated) {
      gated_field_ = &model_.contents().decoded<gated::GatedField>();
      return;
    }
    require(options_.edges != Edges::sharp, "sharp edges need a gated model, such as the default one");
    expert_field_ = &model_.contents().decoded<experts::ExpertField>();
    require(expert_field_->has_depth,
            "depth completion needs a model with a depth channel, and this one has only intensity");
  }

  DepthResult& complete(const ImageView& depth, const ImageView& color, const ImageView& own_confidence,
                        const ImageView& own_prior, const std::optional<Pose>& pose) {
    const ImageView& confidence = own_confidence.given() ? own_confidence : options_.confidence;
    const ImageView& prior = own_prior.given() ? own_prior : options_.prior;
    depth::require_usable_pose(pose, video_, options_.kind);
    // The prior and the past are both weighed against the standard deviation.
    options_.uncertainty = wants_stddev_ || video_.temporal || prior.given();
    if (options_.uncertainty && result_.stddev.empty()) std::swap(result_.stddev, unwanted_stddev_);
    const auto work = [&](Job& job) {
      frame_.read(depth, color, confidence, options_, job);
      if (!options_.model) choose_default_model(job);
      wanted_.mark(frame_, options_, result_.filled);
      result_.rejected.assign(depth.height, depth.width);
      job.lap("read");
      if (!options_.repair) {
        estimate(options_, job);
      } else if (gated_field_ != nullptr && gated_field_->description.can_repair()) {
        repair(job);
      } else {
        judge_and_estimate(job);
      }
      if (options_.uncertainty) widen_if_hardly_measured();
      job.set_figure("filled_pixels", keep_only_wanted());
      job.lap("write");
      if (prior.given()) {
        if (!fusion_) fusion_.emplace(options_);
        fusion_->fuse(depth, color, confidence, prior, job, result_);
        job.lap("prior");
      }
      if (video_.temporal) {
        job.set_figure("steadied", steadier_.steady({depth, color, pose}, result_) ? 1 : 0);
        job.lap("steady");
      }
    };
    gated_field_ != nullptr ? Job::run_anywhere(options_.run, result_.summary, work)
                            : Job::run(options_.run, result_.summary, work, "a Field of Experts");
    if (!wants_stddev_ && !result_.stddev.empty()) unwanted_stddev_ = std::exchange(result_.stddev, {});
    return result_;
  }

  void reset() { steadier_.reset(); }

 private:
  void choose_default_model(Job& job) {
    const char* name = depth::default_model_on(job.device());
    if (job.device() != Device::cpu) {
      job.assume("The model is '{}', because it runs on a GPU.", name);
    } else if (frame_.is_coarse() && depth::spans_too_far(frame_.range, options_.kind)) {
      name = depth::kLocalModel;
      job.assume("The model is '{}', because the coarse distances span more than two powers of ten.", name);
    }
    model_ = load_model(name);
    gated_field_ = &model_.contents().decoded<gated::GatedField>();
  }

  void estimate(const DepthOptions& options, Job& job) {
    gated_field_ != nullptr ? gated_.run(*gated_field_, frame_, options, job, result_)
                            : complete_with_experts(*expert_field_, frame_, options, job, result_);
  }

  std::int64_t reject(const Image<std::uint8_t>& wrong, Job& job) {
    result_.rejected.assign(frame_.given_size.y, frame_.given_size.x);
    const std::int64_t count = depth::reject(wrong, options_.region, frame_, result_.rejected);
    job.set_figure("rejected_pixels", static_cast<double>(count));
    wanted_.mark(frame_, options_, result_.filled);
    return count;
  }

  /// Fills in from the measurements that are left, and trusts them all.
  void estimate_from_kept(bool uncertainty, Job& job) {
    frame_.readings.confidence.assign(0, 0);
    DepthOptions trusting = options_;
    trusting.repair = false;
    trusting.uncertainty = uncertainty;
    estimate(trusting, job);
  }

  /// Many wrong measurements mislead the coarse stages, so the holes are then filled again without them. The
  /// first pass's deviations stay, since only it knows how far the kept measurements may be off.
  void repair(Job& job) {
    constexpr double kManyRejected = 0.02;
    const auto measured = static_cast<double>(frame_.range.known);
    estimate(options_, job);
    const std::int64_t rejected = reject(gated_.rejected(), job);
    if (static_cast<double>(rejected) > kManyRejected * measured &&
        gated_field_->description.uses_multigrid() && !frame_.is_coarse() && frame_.readings.noise.empty()) {
      estimate_from_kept(false, job);
    }
  }

  /// Repairs for a model that trusts every measurement.
  void judge_and_estimate(Job& job) {
    judge_.judge(load_model(depth::kDefaultModel).contents().decoded<gated::GatedField>(), frame_, options_,
                 job);
    reject(judge_.rejected(), job);
    estimate_from_kept(options_.uncertainty, job);
    if (!options_.uncertainty || frame_.is_coarse()) return;
    // Only the judge knows how far the measurements that were kept may be off.
    std::ranges::transform(result_.stddev.elements(), judge_.judged_stddev().elements(),
                           result_.stddev.elements().begin(),
                           [](float own, float judged) { return std::max(own, judged); });
  }

  /// A handful of measurements can look like a plane whatever the scene is.
  void widen_if_hardly_measured() {
    constexpr int kHandful = 8;
    if (frame_.range.known > kHandful) return;
    const float least = 0.6F * std::abs(frame_.range.most) / static_cast<float>(frame_.range.known);
    for (float& stddev : result_.stddev.elements()) stddev = std::max(stddev, least);
  }

  /// Puts the measurement, or NaN, where no estimate is wanted. Returns the number of estimates.
  double keep_only_wanted() {
    const int width = frame_.size().x;
    const bool has_measurements = !frame_.is_coarse();
    const Image<float>& noise = frame_.readings.noise;
    return parallel_sum(frame_.size().y, 16, [&](std::int64_t begin, std::int64_t end) {
      std::int64_t count = 0;
      for (int y = static_cast<int>(begin); y < end; ++y) {
        const std::uint8_t* filled = result_.filled.row(y);
        const float* measured = has_measurements ? frame_.values().row(y) : nullptr;
        float* depth = result_.depth.row(y);
        for (int x = 0; x < width; ++x) {
          count += filled[x];
          if (filled[x] == 0) depth[x] = has_measurements ? measured[x] : NAN;
        }
        for (int x = 0; options_.uncertainty && x < width; ++x) {
          // A measurement that a repair keeps may still be wrong, and the model has said how far.
          if (filled[x] != 0 || (options_.repair && !std::isnan(depth[x]))) continue;
          result_.stddev(y, x) = std::isnan(depth[x]) ? NAN : noise.empty() ? 0 : noise(y, x);
        }
      }
      return static_cast<double>(count);
    });
  }

  DepthOptions options_;
  VideoOptions video_;
  bool wants_stddev_;
  depth::Steadier steadier_;
  std::optional<depth::PriorFusion> fusion_;
  Image<float> unwanted_stddev_;
  Model model_;
  const gated::GatedField* gated_field_ = nullptr;
  const experts::ExpertField* expert_field_ = nullptr;
  depth::Frame frame_;
  depth::WantedPixels wanted_;
  depth::GatedCompletion gated_;
  depth::GatedCompletion judge_;
  DepthResult result_;
};

DepthCompleter::DepthCompleter(DepthOptions options, const VideoOptions& video)
    : state_(std::make_unique<State>(std::move(options), video)) {}
DepthCompleter::DepthCompleter(DepthCompleter&&) noexcept = default;
DepthCompleter& DepthCompleter::operator=(DepthCompleter&&) noexcept = default;
DepthCompleter::~DepthCompleter() = default;

const DepthResult& DepthCompleter::complete(const ImageView& depth, const ImageView& color,
                                            const ImageView& confidence, const ImageView& prior,
                                            const std::optional<Pose>& pose) {
  return state_->complete(depth, color, confidence, prior, pose);
}

void DepthCompleter::reset() { state_->reset(); }

DepthResult complete_depth(const ImageView& depth, const ImageView& color, const DepthOptions& options) {
  return std::move(DepthCompleter::State(options).complete(depth, color, {}, {}, {}));
}

}  // namespace mendfield
