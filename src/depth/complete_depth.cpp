// The one way from a frame to its result, on the CPU and on a GPU: read, estimate, judge, steady, write.
#include "camera/pose.h"
#include "compute/spare.h"
#include "depth/estimator.h"
#include "depth/judge/judge.h"
#include "depth/kernels/kernels.h"
#include "depth/staged.h"
#include "depth/video/steadier.h"
#include "depth/wanted_pixels.h"
#include "mendfield/depth.h"

namespace mendfield {
namespace {

/// What one frame comes with.
struct DepthInputs {
  ImageView depth;
  ImageView color;
  ImageView confidence;
  ImageView prior;
  std::optional<Pose> pose{};
  bool may_be_empty = true;
  /// If given, the result goes there and not to the host.
  const GpuDepthArrays* on_gpu = nullptr;
};

/// On the job's device. The deviations and the risk are given only if a step needs them.
struct ResultPixels {
  Pixels<float> depth;
  Pixels<float> model_stddev;
  Pixels<float> stddev;
  Pixels<float> risk;
  Pixels<std::uint8_t> filled;
  Pixels<std::uint8_t> rejected;
};

}  // namespace

namespace depth {
/// The judge, and the maps that pass to and from it unless they are asked for. No option changes it.
struct Judging {
  Judge judge;
  Image<float> model_stddev;
  Image<float> risk;
};
}  // namespace depth

class DepthCompleter::State {
 public:
  State(DepthOptions options, const VideoOptions& video, std::unique_ptr<depth::Judging> judging)
      : options_(std::move(options)),
        video_(video),
        estimator_(options_),
        judging_(std::move(judging)),
        steadier_(video) {
    require(options_.max_risk >= 0 && options_.max_risk <= 1,
            "max_risk is {}, and must be a chance from 0 to 1", options_.max_risk);
  }

  DepthResult& complete(DepthInputs inputs) {
    if (!inputs.confidence.given()) inputs.confidence = options_.confidence;
    if (!inputs.prior.given()) inputs.prior = options_.prior;
    require(options_.kind != DepthKind::height || !(inputs.prior.given() || video_.temporal),
            "kind is height, which does not work with {}", video_.temporal ? "temporal" : "a prior");
    require(options_.prior_kind != DepthKind::height, "prior_kind is height, and must be depth or disparity");
    // Trackers mark a frame that they have lost with a pose of inf or NaN.
    if (inputs.pose && camera::is_lost(*inputs.pose)) inputs.pose.reset();
    depth::require_usable_pose(inputs.pose, video_, options_.kind);
    require_host_for_host_steps(inputs);
    Job::run_anywhere(
        options_.run, result_.summary, [&](Job& job) { run(inputs, job); }, gpu_);
    return result_;
  }

  static DepthResult complete_once(const DepthOptions& options, const DepthInputs& inputs) {
    if (options.run.device == Device::cuda) {
      // Inside this scope, GPU memory goes back in the stream's order, and not with a wait for each array.
      const gpu::StreamScope scope(options.run.stream);
      return std::move(State(options, {}, std::make_unique<depth::Judging>()).complete(inputs));
    }
    static Spare<depth::Judging> spare;
    State state(options, {}, spare.take());
    DepthResult& result = state.complete(inputs);
    if (std::ssize(result.depth.elements()) <= depth::kMostPixelsKept) spare.keep(std::move(state.judging_));
    return std::move(result);
  }

  void reset() { steadier_.reset(); }

 private:
  void require_host_for_host_steps(const DepthInputs& inputs) const {
    require(inputs.on_gpu == nullptr || options_.run.device == Device::cuda,
            "the result is to be in GPU memory, and this job runs on the CPU");
    const bool any_on_gpu = inputs.depth.memory != Device::cpu || inputs.color.memory != Device::cpu;
    require(!any_on_gpu || !(inputs.prior.given() || video_.temporal),
            "{} has no CUDA path for arrays in GPU memory; pass host arrays",
            video_.temporal ? "temporal" : "prior");
  }

  void run(const DepthInputs& inputs, Job& job) {
    if (job.device() == Device::cuda) gpu_ = gpu::current_index();
    const depth::Frame frame = reader_.read(inputs.depth, inputs.color, inputs.confidence, options_, job);
    require(frame.known > 0 || inputs.may_be_empty, "depth has no measured pixel: every value is unknown{}",
            inputs.confidence.given() ? " or has a confidence of 0" : "");
    depth::WantedPixels::check(frame, options_);
    const ResultPixels pixels = lay_out(frame, inputs);
    job.lap("read");
    if (frame.known == 0) return write_unknown(frame, inputs, pixels, job);

    const depth::Grounds grounds =
        estimator_.run(frame, inputs.prior, {pixels.depth, pixels.model_stddev}, pixels.rejected, job);
    wanted_.mark(frame, grounds.kept, options_, pixels.filled);
    if (pixels.risk) judge(frame, grounds, pixels, job);
    if (video_.temporal) steady(inputs, job);
    write(frame, grounds.kept, inputs, pixels, job);
    estimator_.summarise(job);
  }

  ResultPixels lay_out(const depth::Frame& frame, const DepthInputs& inputs) {
    const GpuDepthArrays out = inputs.on_gpu != nullptr ? *inputs.on_gpu : GpuDepthArrays{};
    require(inputs.on_gpu == nullptr || !out.depth.empty(), "there is no array for the result");
    const bool tells_errors =
        inputs.on_gpu != nullptr ? !out.stddev.empty() || !out.risk.empty() : options_.uncertainty;
    // A pixel under a measurement always has a value, so only a frame with holes can lose one. In a video the
    // next frame may have holes.
    const bool may_lose = options_.max_risk < 1 && (frame.known < frame.map.count() || video_.temporal);
    // Heights have no zero, so none is 10% off.
    const bool judges = options_.kind != DepthKind::height && (tells_errors || may_lose);
    const bool needs_stddev = judges || tells_errors || video_.temporal;
    const Device device = frame.device;
    host_risk_ = tells_errors ? &result_.risk : &judging_->risk;
    return {depth_.lay_out(device, frame.size, result_.depth, "the result", out.depth),
            needs_stddev ? model_stddev_.lay_out(device, frame.size, judging_->model_stddev)
                         : model_stddev_.leave_out(),
            tells_errors ? stddev_.lay_out(device, frame.size, result_.stddev, "stddev", out.stddev)
                         : stddev_.leave_out(),
            judges ? risk_.lay_out(device, frame.size, *host_risk_, "risk", out.risk) : risk_.leave_out(),
            filled_.lay_out(device, frame.size, result_.filled, "filled", out.filled),
            rejected_.lay_out(device, frame.map.size, result_.rejected, "rejected", out.rejected)};
  }

  void judge(const depth::Frame& frame, const depth::Grounds& grounds, const ResultPixels& pixels, Job& job) {
    const depth::Readings& believed = grounds.believed;
    judging_->judge.load(load_model(depth::kRiskModel), frame.device);
    judging_->judge.run({believed.values, pixels.depth, frame.device_photo(),
                         static_cast<float>(frame.photo.white()), options_.kind, believed.survey.usual_least,
                         believed.survey.usual_most, static_cast<bool>(believed.noise)},
                        pixels.model_stddev, pixels.risk,
                        estimator_.habits().widens ? pixels.stddev : Pixels<float>{});
    job.lap("judge");
  }

  void steady(const DepthInputs& inputs, Job& job) {
    for (const auto* map : {&depth_, &model_stddev_, &risk_}) map->fetch();
    filled_.fetch();
    const depth::HostMaps maps{result_.depth, judging_->model_stddev, result_.filled};
    job.set_figure("steadied",
                   steadier_.steady({inputs.depth, inputs.color, inputs.pose}, maps, *host_risk_) ? 1 : 0);
    depth_.send();
    risk_.send();
    job.lap("steady");
  }

  void write(const depth::Frame& frame, Pixels<const float> kept, const DepthInputs& inputs,
             const ResultPixels& pixels, Job& job) {
    const bool widens = estimator_.habits().widens;
    for_pixels(frame.device, frame.size,
               depth::WriteResult{frame.map, frame.with_infinities,
                                  frame.is_coarse() ? Pixels<const float>{} : kept, frame.readings.noise,
                                  options_.repair, widens, static_cast<float>(options_.max_risk),
                                  widens ? pixels.stddev : pixels.model_stddev, pixels.depth, pixels.stddev,
                                  pixels.risk, pixels.filled});
    const Pixels<depth::FilledTally> runs =
        runs_.uninitialised(frame.device, {frame.size.y, depth::runs_in(frame.size.x)});
    for_pixels(frame.device, runs.size, depth::TallyFilled{pixels.filled, runs});
    depth::FilledTally sum{};
    for (const auto& run :
         std::span(&compute::on_host<depth::FilledTally>(frame.device, runs, host_runs_)(0, 0), runs.count()))
      sum = {sum.filled + run.filled, sum.withheld + run.withheld};
    job.set_figure("filled_pixels", sum.filled);
    job.set_figure("risky_pixels", sum.withheld);
    if (sum.withheld > 0) {
      job.assume("{} pixels stay unknown, since their estimates may well be wrong; max_risk=1 fills them.",
                 sum.withheld);
    }
    if (inputs.on_gpu == nullptr) fetch_result();
    job.lap("write");
  }

  /// A video's past stays as it is, for the next frame that has measurements.
  void write_unknown(const depth::Frame& frame, const DepthInputs& inputs, const ResultPixels& pixels,
                     Job& job) {
    job.assume("The frame has no measurement, so every pixel stays unknown.");
    depth::clear(frame.device, pixels.filled);
    depth::clear(frame.device, pixels.rejected);
    if (pixels.risk) for_pixels(frame.device, frame.size, depth::SetPixels{1, pixels.risk});
    write(frame, frame.values, inputs, pixels, job);
  }

  void fetch_result() const {
    depth_.fetch();
    filled_.fetch();
    rejected_.fetch();
    stddev_.fetch();
    if (options_.uncertainty) risk_.fetch();
  }

  const DepthOptions options_;
  const VideoOptions video_;
  std::optional<int> gpu_;  // The one that its memory is on.
  depth::FrameReader reader_;
  depth::Estimator estimator_;
  depth::WantedPixels wanted_;
  std::unique_ptr<depth::Judging> judging_;
  depth::Steadier steadier_;

  DepthResult result_;
  Image<float>* host_risk_ = nullptr;
  depth::Staged<float> depth_, model_stddev_, stddev_, risk_;
  depth::Staged<std::uint8_t> filled_, rejected_;
  PixelBuffer<depth::FilledTally> runs_;
  Image<depth::FilledTally> host_runs_;
};

DepthCompleter::DepthCompleter(DepthOptions options, const VideoOptions& video)
    : state_(std::make_unique<State>(std::move(options), video, std::make_unique<depth::Judging>())) {}
DepthCompleter::DepthCompleter(DepthCompleter&&) noexcept = default;
DepthCompleter& DepthCompleter::operator=(DepthCompleter&&) noexcept = default;
DepthCompleter::~DepthCompleter() = default;

const DepthResult& DepthCompleter::complete(const ImageView& depth, const ImageView& color,
                                            const ImageView& confidence, const ImageView& prior,
                                            const std::optional<Pose>& pose) {
  return state_->complete({depth, color, confidence, prior, pose});
}

const Summary& DepthCompleter::complete_to(const GpuDepthArrays& out, const ImageView& depth,
                                           const ImageView& color, const ImageView& confidence) {
  return state_->complete({depth, color, confidence, {}, {}, true, &out}).summary;
}

void DepthCompleter::reset() { state_->reset(); }

DepthResult complete_depth(const ImageView& depth, const ImageView& color, const DepthOptions& options) {
  return DepthCompleter::State::complete_once(options, {depth, color, {}, {}, {}, false});
}

Summary complete_depth_to(const GpuDepthArrays& out, const ImageView& depth, const ImageView& color,
                          const DepthOptions& options) {
  return DepthCompleter::State::complete_once(options, {depth, color, {}, {}, {}, false, &out}).summary;
}

}  // namespace mendfield
