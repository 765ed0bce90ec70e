#include "labels/refiner.h"
#include "labels/settings.h"

namespace mendfield {
namespace {

/// Puts the contenders' probabilities among zeros for the other classes.
Image<float> with_every_class(Image<float> probabilities, const labels::Scores& scores) {
  const std::vector<int>& contenders = scores.contenders();
  if (contenders.size() == scores.classes().size()) return probabilities;
  Image<float> all(probabilities.height(), probabilities.width(), static_cast<int>(scores.classes().size()));
  parallel_rows(all.height(), all.width(), [&](int y) {
    const float* value = probabilities.row(y);
    for (int x = 0; x < all.width(); ++x) {
      for (const int label : contenders) all(y, x, label) = *value++;
    }
  });
  return all;
}

}  // namespace

LabelResult refine_labels(const ImageView& scores, const ImageView& color, const LabelOptions& options) {
  const LabelSettings settings =
      options.settings.value_or(options.model ? label_settings_of(*options.model) : LabelSettings());
  labels::check_settings(settings);
  require(options.iterations >= 0, "iterations is {}, and must not be negative", options.iterations);
  LabelResult result;
  Job::run(options.run, result.summary, [&](Job& job) {
    job.report("reading", 0, 1);
    const labels::Refiner refiner(job, scores, color, options.depth, options.input);
    job.lap("reading");
    Image<float> probabilities = refiner.solve(settings, options.iterations, [&](int done) {
      if (done == 0) job.lap("building");
      job.report("mean field", done, options.iterations);
    });
    job.lap("mean field");
    job.stop(StopReason::completed, options.iterations);
    job.set_figure("contending_labels", probabilities.channels());
    result.labels = refiner.labels_of(probabilities);
    result.probabilities = with_every_class(std::move(probabilities), refiner.scores());
    result.classes = refiner.scores().classes();
    job.lap("result");
  });
  return result;
}

}  // namespace mendfield
