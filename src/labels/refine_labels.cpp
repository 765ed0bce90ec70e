#include "compute/parallel.h"
#include "core/check.h"
#include "labels/refiner.h"

namespace mendfield {

LabelResult refine_labels(const ImageView& scores, const ImageView& color, const LabelOptions& options) {
  const auto model = labels::LabelModel::chosen(options.model, options.settings);
  LabelResult result;
  Summary summary;
  for (const ImageView& view : {scores, color, options.depth}) {
    require(view.memory == Device::cpu,
            "refine_labels reads its arrays on the CPU, and one is in GPU memory");
  }
  Job::run_anywhere(options.run, summary, [&](Job& job) {
    if (job.device() == Device::cuda)
      job.assume("The CRF runs on the GPU, and its unary and gate on the CPU.");
    job.report("reading", 0, 1);
    const labels::Input input(job, scores, color, options.depth, options.input);
    job.lap("reading");
    const labels::Refiner refiner(input, model, {options.iterations, options.probabilities});
    result = refiner.run([&](int done) {
      job.lap(done % options.iterations == 0 ? "building" : "mean field");
      job.report("mean field", done, std::int64_t{options.iterations} * refiner.windows());
    });
    job.lap("mean field");
    job.stop(StopReason::completed, options.iterations);
    job.set_figure("contending_labels", static_cast<double>(input.scores().contenders().size()));
    job.set_figure("windows", refiner.windows());
    job.set_figure("coarse_factor", refiner.coarse_factor());
  });
  result.summary = std::move(summary);
  return result;
}

Image<std::int32_t> labels_of_scores(const ImageView& scores, const ImageView& color,
                                     const LabelInputOptions& options, const RunOptions& run) {
  Image<std::int32_t> given;
  Summary unused;
  Job::run(run, unused, [&](Job& job) {
    if (color.given()) labels::require_label_array("color", color);
    const labels::Scores read(job, scores, color, options);
    given.assign(read.grid().rows(), read.grid().width);
    parallel_rows(given.height(), given.width(), [&](int y) {
      const Image<float> row = read.read(labels::GridBox::of_row(read.grid(), y));
      for (int x = 0; x < given.width(); ++x) {
        const int label = labels::largest_of(&row(0, x), row.channels());
        given(y, x) =
            row(0, x, label) > 0 ? read.class_of(label) : static_cast<std::int32_t>(options.ignore.value());
      }
    });
  });
  return given;
}

}  // namespace mendfield
