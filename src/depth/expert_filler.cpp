// Fills a frame with a Field of Experts, on the CPU.
#include "depth/filler.h"
#include "experts/field_inference.h"

namespace mendfield::depth {
namespace {

class ExpertFiller final : public Filler {
 public:
  ExpertFiller(const Model& model, const DepthOptions& options)
      : model_(model), field_(model_.contents().decoded<experts::ExpertField>()), options_(options) {
    require(options.edges != Edges::sharp, "sharp edges need a gated model, such as the default one");
    require(field_.has_depth,
            "depth completion needs a model with a depth channel, and this one has only intensity");
    require(options.run.device == Device::cpu,
            "device is cuda, and a Field of Experts has no CUDA path: it runs only on the CPU");
  }

  [[nodiscard]] Habits habits() const override { return {.upsamples_holes = true}; }

  void fill(const Fill& task, StageCount& /*stages*/, Job& job) override {
    const Offset size = task.maps.depth.size;
    std::vector<linear::Measurements> channels(field_.channels());
    if (field_.has_intensity) {
      channels[0] =
          linear::Measurements::exact(task.photo.given() ? task.photo.grey() : Image<float>(size.y, size.x));
    } else if (task.photo.given()) {
      job.assume("The model has no intensity channel, so the photo only sets the result's size.");
    }
    const LevelScale scale = to_levels(task.readings, size, options_, channels.back());

    experts::FieldPosterior posterior;
    posterior.prepare(field_, channels);
    const experts::FieldEstimate found = estimate(posterior,
                                                  {.channel = field_.depth_channel(),
                                                   .method = options_.method.value_or(Method::mean),
                                                   .sampling = options_.sampling,
                                                   .uncertainty = static_cast<bool>(task.maps.stddev)},
                                                  job);
    for_pixels_on_cpu(size, [&](int y, int x) {
      const float value = task.maps.depth(y, x) = scale.to_value(found.mean(y, x));
      if (task.maps.stddev) task.maps.stddev(y, x) = found.stddev(y, x) * scale.unit_per_level(value);
    });
  }

 private:
  Model model_;
  const experts::ExpertField& field_;
  const DepthOptions& options_;
};

}  // namespace

std::unique_ptr<Filler> make_expert_filler(const Model& model, const DepthOptions& options) {
  return std::make_unique<ExpertFiller>(model, options);
}

}  // namespace mendfield::depth
