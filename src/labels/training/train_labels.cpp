// Fitting adapts the network, or searches the settings and then trains the gate. Cross-validation decides
// which is worth it, if either.
#include <deque>
#include <functional>
#include <numeric>
#include <set>

#include "compute/parallel.h"
#include "labels/training/gate_trainer.h"
#include "labels/training/network_fitter.h"
#include "labels/training/settings_search.h"

namespace mendfield {
namespace labels {
namespace {

LabelModel starting_model(const LabelTrainingOptions& options) {
  if (!options.new_gate) return LabelModel::chosen(options.model, options.start);
  require(!options.model, "a new gate starts from nothing, so there can be no model to start from");
  return {LabelModel::plain(options.start).settings, Gate::fresh(Random(options.run.seed))};
}

/// In random order. A few hundred parameters need no more than 8 million pixels, unless they are new.
std::deque<ReadExample> read_examples(Job& job, std::span<const LabelExample> examples, bool all) {
  constexpr std::int64_t kMostPixels = 8'000'000;
  constexpr std::size_t kFewestExamples = 4;
  std::vector<std::size_t> order(examples.size());
  std::iota(order.begin(), order.end(), 0);
  Random random(job.seed());
  for (int i = static_cast<int>(order.size()) - 1; i > 0; --i)
    std::swap(order[i], order[random.below(i + 1)]);
  std::deque<ReadExample> read;
  std::int64_t pixels = 0;
  for (const std::size_t number : order) {
    if (!all && pixels >= kMostPixels && read.size() >= kFewestExamples) {
      job.assume("{} of the {} examples were enough.", read.size(), order.size());
      break;
    }
    job.report("reading", std::ssize(read), std::ssize(order));
    try {
      Summary unused;
      Job::run({thread_count(), Device::cpu, job.seed()}, unused, [&](Job& quiet) {
        pixels += read.emplace_back(quiet, examples[number]).input.grid().point_count();
      });
    } catch (const InvalidInput& error) {
      refuse("example {}: {}", number, error.what());
    }
  }
  return read;
}

/// Fits a model without a network to any part of the examples, and shares what work it can between the parts.
class GateFitter {
 public:
  GateFitter(Job& job, const Examples& all, LabelModel start, const LabelTrainingOptions& options)
      : job_(job), all_(all), start_(std::move(start)), options_(options), judge_(start_) {
    if (options.new_gate) return;
    for (const ReadExample* example : all) pool_.overlaps += example->given;
    pool_.examples = static_cast<int>(all.size());
  }

  [[nodiscard]] double start_iou() { return pooled_iou(judge_.overlaps(all_, start_.settings)); }

  [[nodiscard]] LabelModel fit(const Examples& examples) {
    LabelModel model = start_;
    // An untrained gate is no guide to the widths.
    if (!options_.new_gate) model.settings = search_settings(job_, examples, start_, options_.rounds, judge_);
    job_.lap("searching");
    if (!model.gate || options_.steps == 0) return model;
    const std::vector<Patch*> patches = patches_of(examples, model);
    job_.lap("patches");
    if (patches.empty()) return model;
    if (!options_.new_gate) model.gate->class_terms = with_classes_of(examples, model.gate->class_terms);
    model = train_gate(job_, model, patches, options_.steps, options_.new_gate);
    job_.lap("training");
    return model;
  }

 private:
  /// Labels that number instances mean nothing from one image to the next, and there are too many to pair.
  static ClassTerms with_classes_of(const Examples& examples, const ClassTerms& terms) {
    constexpr std::size_t kMostClasses = 256;
    std::set<std::int32_t> classes;
    for (const ReadExample* example : examples) {
      const Scores& scores = example->input.scores();
      for (const int contender : scores.contenders()) classes.insert(scores.classes()[contender]);
    }
    return classes.size() > kMostClasses ? ClassTerms()
                                         : terms.with_classes(std::vector(classes.begin(), classes.end()));
  }

  std::vector<Patch*> patches_of(const Examples& examples, const LabelModel& model) {
    if (std::exchange(patch_settings_, setting_values(model.settings)) != setting_values(model.settings))
      patches_.clear();
    // A patch takes about a megabyte, and serves a few steps.
    constexpr double kMostPatches = 4000;
    double weights = 0;
    for (const ReadExample* example : all_) weights += example->weight;
    const double count = std::min(options_.steps * (options_.new_gate ? 4.0 : 3.0), kMostPatches);
    std::vector<Patch*> patches;
    for (const ReadExample* example : examples) {
      const auto number = std::ranges::find(all_, example) - all_.begin();
      job_.report("patches", number, std::ssize(all_));
      if (!patches_.contains(example)) {
        patches_[example] = cut_patches(*example, model, pool_, count * example->weight / weights,
                                        Random(job_.seed()).fork(number));
      }
      for (const auto& patch : patches_[example]) patches.push_back(patch.get());
    }
    return patches;
  }

  Job& job_;
  const Examples& all_;
  LabelModel start_;
  const LabelTrainingOptions& options_;
  Judge judge_;
  Pool pool_;
  std::array<double, kSettingFields.size()> patch_settings_{};
  std::map<const ReadExample*, Patches> patches_;
};

using Fit = std::function<LabelModel(const Examples&)>;

/// The mean IoU of all examples, each under a model that was fitted without it. One fold leaves none out.
double cross_validate(Job& job, const Examples& all, std::size_t folds, const Fit& fit) {
  std::vector<evaluate::Overlaps> overlaps;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    Examples fitted;
    Examples left_out;
    for (std::size_t i = 0; i < all.size(); ++i) (i % folds == fold ? left_out : fitted).push_back(all[i]);
    const LabelModel model = fit(folds > 1 ? fitted : all);
    std::ranges::move(Judge(model).overlaps(left_out, model.settings), std::back_inserter(overlaps));
    job.lap("judging");
    if (fold > 0) continue;
    job.set_figure("fitted_examples", static_cast<double>(folds > 1 ? fitted.size() : all.size()));
    job.set_figure("left_out_examples", static_cast<double>(folds > 1 ? left_out.size() : 0));
  }
  return pooled_iou(overlaps);
}

LabelModel best_model(Job& job, const Examples& all, const LabelModel& start,
                      const LabelTrainingOptions& options) {
  GateFitter fitter(job, all, {start.settings, start.gate}, options);
  const Fit fit_gate = [&](const Examples& examples) { return fitter.fit(examples); };
  const Fit fit_network = [&](const Examples& examples) {
    return with_adapted_network(job, start, examples, options.steps);
  };
  const bool with_network = adapts_network(start, all);
  const std::size_t folds = std::min<std::size_t>(options.folds, all.size());
  job.set_figure("folds", static_cast<double>(folds));
  if (folds == 0) return with_network ? fit_network(all) : fit_gate(all);
  if (folds == 1) job.assume("No example could be left out, so the gain is too high.");

  std::vector<evaluate::Overlaps> given;
  for (const ReadExample* example : all) given.push_back(example->given);
  const double of_input = pooled_iou(given);
  const double of_start =
      start.network ? pooled_iou(Judge(start).overlaps(all, start.settings)) : fitter.start_iou();
  const double of_gate = cross_validate(job, all, folds, fit_gate);
  const double of_network = with_network ? cross_validate(job, all, folds, fit_network) : 0;
  const double of_fitted = std::max(of_gate, of_network);
  job.set_figure("input_miou", of_input);
  job.set_figure("start_miou", of_start);
  job.set_figure("fitted_miou", of_fitted);
  job.set_figure("miou", std::max({of_input, of_start, of_fitted}));
  if (of_fitted > std::max(of_input, of_start)) {
    if (of_network >= of_gate) return fit_network(all);
    if (with_network) job.assume("The gate did better than the network, so the model has no network.");
    return fit_gate(all);
  }
  if (of_start >= of_input) {
    job.assume(
        "Fitting gained nothing on the examples left out, so the model is the one that training started "
        "from.");
    return start;
  }
  job.assume("No refinement gained on the examples left out, so the model leaves the scores as they are.");
  return LabelModel::identity();
}

}  // namespace
}  // namespace labels

TrainingResult train_labels(std::span<const LabelExample> examples, const LabelTrainingOptions& options) {
  require(!examples.empty(), "there are no examples to train on");
  for (const auto& [name, count] :
       {std::pair("rounds", options.rounds), {"steps", options.steps}, {"folds", options.folds}}) {
    require(count >= 0, "{} is {}, and must not be negative", name, count);
  }
  labels::LabelModel start = labels::starting_model(options);
  const auto contents = std::make_shared<ModelContents>("labels");
  TrainingResult result{Model(contents), {}};
  Job::run(options.run, result.summary, [&](Job& job) {
    const std::deque<labels::ReadExample> read = labels::read_examples(job, examples, options.new_gate);
    labels::Examples all;
    for (const labels::ReadExample& example : read) all.push_back(&example);
    job.lap("reading");
    if (std::ranges::all_of(read, [](const auto& example) { return example.input.scores().scribbles(); }))
      start.gate.reset();
    labels::best_model(job, all, start, options).store(*contents);
    contents->settings["examples"] = std::to_string(all.size());
    contents->settings["seed"] = std::to_string(job.seed());
    job.stop(StopReason::completed, start.gate ? options.steps : options.rounds);
  });
  return result;
}

}  // namespace mendfield
