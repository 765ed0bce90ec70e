#include "core/check.h"
#include "crf/mean_field.h"
#include "labels/refiner.h"

namespace mendfield {

labels::CompactLabelResult labels::refine_labels_compactly(const ImageView& scores, const ImageView& color,
                                                           const LabelOptions& options) {
  const auto model = LabelModel::chosen(options.model, options.settings);
  CompactLabelResult result;
  Summary summary;
  for (const ImageView& view : {scores, color, options.depth}) {
    require(view.memory == Device::cpu,
            "refine_labels reads its arrays on the CPU, and one is in GPU memory");
  }
  Job::run_anywhere(options.run, summary, [&](Job& job) {
    if (model.gave_up_network) job.assume("{}", kGateForSettings);
    job.report("reading", 0, 1);
    Input input(job, scores, color, options.depth, options.input);
    job.set_figure("contending_labels", static_cast<double>(input.scores().contenders().size()));
    // What a model has learned of particular classes needs a channel for each.
    const bool knows_classes = model.gate && !model.gate->class_terms.classes.empty();
    if (!knows_classes && input.share_channels())
      job.set_figure("shared_channels", static_cast<double>(input.scores().classes().size()));
    job.lap("reading");
    Refiner refiner(input, model, {options.iterations, options.probabilities});
    if (job.device() == Device::cuda) {
      job.assume("{}", refiner.uses_network()
                           ? "The network runs on the GPU, and its inputs are made on the CPU."
                           : "The CRF runs on the GPU, and its unary and gate on the CPU.");
    }
    result = input.scores().restore_classes(refiner.run([&](int done) {
      job.lap(done % options.iterations == 0 ? "building" : "mean field");
      job.report("mean field", done, std::int64_t{options.iterations} * refiner.windows());
    }));
    job.lap("mean field");
    job.stop(StopReason::completed, options.iterations);
    job.set_figure("windows", refiner.windows());
    job.set_figure("coarse_factor", refiner.coarse_factor());
    if (refiner.uses_network())
      job.set_figure("network_pixels", static_cast<double>(refiner.network_pixels()));
  });
  result.summary = std::move(summary);
  return result;
}

LabelResult refine_labels(const ImageView& scores, const ImageView& color, const LabelOptions& options) {
  labels::CompactLabelResult compact = labels::refine_labels_compactly(scores, color, options);
  const Image<std::int16_t> likeliest = std::move(compact.likeliest);
  LabelResult result = std::move(static_cast<LabelResult&>(compact));
  if (likeliest.empty()) return result;
  const int classes = static_cast<int>(result.classes.size());
  crf::require_label_count({likeliest.height(), likeliest.width()}, classes);
  Image<float> all(likeliest.height(), likeliest.width(), classes);
  for (std::size_t i = 0; i < likeliest.elements().size(); ++i)
    all.elements()[i / likeliest.channels() * classes + likeliest.elements()[i]] +=
        result.probabilities.elements()[i];
  result.probabilities = std::move(all);
  return result;
}

Image<std::int32_t> labels_of_scores(const ImageView& scores, const ImageView& color,
                                     const LabelInputOptions& options, const RunOptions& run) {
  Image<std::int32_t> given;
  Summary unused;
  Job::run(run, unused, [&](Job& job) {
    const labels::GuideReader guide(job, color, options.color_slices.value_or(options.slices));
    given = labels::Scores(job, scores, color, labels::with_padding(job, scores, guide, options)).winners();
  });
  return given;
}

}  // namespace mendfield
