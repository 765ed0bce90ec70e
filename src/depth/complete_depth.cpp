#include <cmath>

#include "compute/parallel.h"
#include "depth/field_completion.h"
#include "depth/gated_completion.h"
#include "depth/wanted_pixels.h"
#include "mendfield/depth.h"

namespace mendfield {

class DepthCompleter::State {
 public:
  explicit State(DepthOptions options)
      : options_(std::move(options)), model_(options_.model ? *options_.model : load_model("gated")) {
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
    expert_field_ = &model_.contents().decoded<experts::ExpertField>();
    require(expert_field_->has_depth,
            "depth completion needs a model with a depth channel, and this one has only intensity");
  }

  DepthResult& complete(const ImageView& depth, const ImageView& color, const ImageView& confidence) {
    Job::run(options_.run, result_.summary, [&](Job& job) {
      frame_.read(depth, color, confidence.given() ? confidence : options_.confidence, options_, job);
      wanted_.mark(frame_, options_, result_.filled);
      job.lap("read");
      if (gated_field_ != nullptr) {
        gated_.run(*gated_field_, frame_, options_, job, result_);
      } else {
        complete_with_experts(*expert_field_, frame_, options_, job, result_);
      }
      job.set_figure("filled_pixels", keep_only_wanted());
      job.lap("write");
    });
    return result_;
  }

 private:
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
          if (filled[x] == 0)
            result_.stddev(y, x) = std::isnan(depth[x]) ? NAN : noise.empty() ? 0 : noise(y, x);
        }
      }
      return static_cast<double>(count);
    });
  }

  DepthOptions options_;
  Model model_;
  const gated::GatedField* gated_field_ = nullptr;
  const experts::ExpertField* expert_field_ = nullptr;
  depth::Frame frame_;
  depth::WantedPixels wanted_;
  depth::GatedCompletion gated_;
  DepthResult result_;
};

DepthCompleter::DepthCompleter(DepthOptions options) : state_(std::make_unique<State>(std::move(options))) {}
DepthCompleter::DepthCompleter(DepthCompleter&&) noexcept = default;
DepthCompleter& DepthCompleter::operator=(DepthCompleter&&) noexcept = default;
DepthCompleter::~DepthCompleter() = default;

const DepthResult& DepthCompleter::complete(const ImageView& depth, const ImageView& color,
                                            const ImageView& confidence) {
  return state_->complete(depth, color, confidence);
}

DepthResult complete_depth(const ImageView& depth, const ImageView& color, const DepthOptions& options) {
  return std::move(DepthCompleter::State(options).complete(depth, color, {}));
}

}  // namespace mendfield
