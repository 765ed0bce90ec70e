// IoU has no gradient, and the settings are few, so they are fitted by a pattern search on their logarithms.
#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <numeric>

#include "core/elements.h"
#include "core/random.h"
#include "crf/classes.h"
#include "labels/refiner.h"
#include "labels/settings.h"

namespace mendfield {
namespace labels {
namespace {

/// Each class's intersection and union.
struct Overlaps {
  struct Counts {
    double shared = 0;
    double found = 0;
    double wanted = 0;
  };
  std::map<std::int32_t, Counts> classes;

  /// Over the classes of the truth.
  [[nodiscard]] double mean_iou() const {
    double sum = 0;
    double count = 0;
    for (const auto& [label, counts] : classes) {
      if (counts.wanted == 0) continue;
      sum += counts.shared / (counts.found + counts.wanted - counts.shared);
      ++count;
    }
    return sum / count;
  }
};

Overlaps overlaps_of(const Image<std::int32_t>& labels, const LabelExample& example) {
  Overlaps overlaps;
  std::vector<std::int64_t> truth(labels.width());
  for (int y = 0; y < labels.height(); ++y) {
    read_row(example.truth, y, 0, truth.data());
    for (int x = 0, end = 0; x < labels.width(); x = end) {
      while (end < labels.width() && truth[end] == truth[x] && labels(y, end) == labels(y, x)) ++end;
      if (truth[x] == example.input.ignore) continue;
      overlaps.classes[static_cast<std::int32_t>(truth[x])].wanted += end - x;
      auto& counts = overlaps.classes[labels(y, x)];
      counts.found += end - x;
      if (truth[x] == labels(y, x)) counts.shared += end - x;
    }
  }
  return overlaps;
}

struct Quality {
  double pooled = 0;       ///< The mean IoU of all pixels together, which is what is reported.
  double per_example = 0;  ///< The mean of each example's own, which no single large object can sway.

  [[nodiscard]] double objective() const { return (pooled + per_example) / 2; }
};

class PreparedExamples {
 public:
  void add(const Job& job, const LabelExample& example, std::size_t number) {
    try {
      require_plane_like("the truth", example.truth, "the scores", example.scores.height,
                         example.scores.width);
      std::vector<std::int32_t> classes;
      crf::collect_classes("the truth", example.truth, example.input.ignore, kMaxLabels, classes);
      require(!classes.empty(), "every pixel of the truth is the ignore label");
      // Beside scores that are no label map, the ignore label is the truth's alone.
      LabelInputOptions input = example.input;
      if (score_form(example.scores, input) != ScoresAre::labels) input.ignore.reset();
      Summary unused;
      Job::run({thread_count(), Device::cpu, job.seed()}, unused, [&](Job& reading) {
        refiners_.emplace_back(reading, example.scores, example.color, example.depth, input);
      });
    } catch (const InvalidInput& error) {
      refuse("example {}: {}", number, error.what());
    }
    examples_.push_back(&example);
    pixels_ += example.scores.pixel_count();
  }

  [[nodiscard]] std::int64_t pixels() const { return pixels_; }
  [[nodiscard]] bool any_depth() const {
    return std::ranges::any_of(examples_, [](const LabelExample* example) { return example->depth.given(); });
  }
  [[nodiscard]] int size() const { return static_cast<int>(examples_.size()); }

  [[nodiscard]] Quality judge(const LabelSettings& settings,
                              int iterations = LabelOptions().iterations) const {
    std::vector<Overlaps> each(size());
    parallel_for(size(), [&](int i) {
      const Refiner& refiner = refiners_[i];
      each[i] = overlaps_of(refiner.labels_of(refiner.solve(settings, iterations, [](int /*done*/) {})),
                            *examples_[i]);
    });
    Quality quality;
    Overlaps all;
    for (const Overlaps& overlaps : each) {
      quality.per_example += overlaps.mean_iou() / size();
      for (const auto& [label, counts] : overlaps.classes) {
        auto& sum = all.classes[label];
        sum = {sum.shared + counts.shared, sum.found + counts.found, sum.wanted + counts.wanted};
      }
    }
    quality.pooled = all.mean_iou();
    return quality;
  }

 private:
  std::vector<const LabelExample*> examples_;
  std::deque<Refiner> refiners_;
  std::int64_t pixels_ = 0;
};

LabelSettings search_settings(Job& job, const PreparedExamples& examples,
                              const LabelTrainingOptions& options) {
  // A smaller gain is more likely chance than not.
  constexpr double kLeastGain = 3e-4;
  constexpr int kLongestRun = 4;
  LabelSettings best = options.start;
  double best_objective = examples.judge(best).objective();
  std::int64_t trials = 1;
  const auto improves = [&](const SettingField& field, double factor, std::int64_t step) {
    job.report("searching", step, options.rounds * std::ssize(kSettingFields));
    LabelSettings trial = best;
    trial.*field.member = std::clamp(best.*field.member * factor, field.least, field.most);
    if (trial.*field.member == best.*field.member) return false;
    ++trials;
    const double objective = examples.judge(trial).objective();
    if (objective < best_objective + kLeastGain) return false;
    best = trial;
    best_objective = objective;
    return true;
  };
  std::int64_t step = 0;
  for (int round = 0; round < options.rounds; ++round) {
    const double factor = std::pow(2, std::pow(0.7, round));
    for (const SettingField& field : kSettingFields) {
      ++step;
      if (!examples.any_depth() && std::string_view(field.name).starts_with("depth")) continue;
      int moves = 0;
      while (moves < kLongestRun && improves(field, factor, step)) ++moves;
      if (moves > 0) continue;
      while (moves < kLongestRun && improves(field, 1 / factor, step)) ++moves;
    }
  }
  job.stop(StopReason::completed, trials);
  return best;
}

}  // namespace
}  // namespace labels

TrainingResult train_labels(std::span<const LabelExample> examples, const LabelTrainingOptions& options) {
  // A dozen settings need no more, and the search then takes minutes however large the set is.
  constexpr std::int64_t kMostPixels = 8'000'000;
  require(!examples.empty(), "there are no examples to train on");
  require(options.rounds >= 1, "rounds is {}, and must be positive", options.rounds);
  labels::check_settings(options.start);
  const auto contents = std::make_shared<ModelContents>("labels");
  TrainingResult result{Model(contents), {}};
  Job::run(options.run, result.summary, [&](Job& job) {
    std::vector<std::size_t> order(examples.size());
    std::iota(order.begin(), order.end(), 0);
    Random random(job.seed());
    for (int i = static_cast<int>(order.size()) - 1; i > 0; --i)
      std::swap(order[i], order[random.below(i + 1)]);
    labels::PreparedExamples fitted;
    labels::PreparedExamples left_out;
    for (std::size_t i = 0; i < order.size(); ++i) {
      job.report("reading", static_cast<std::int64_t>(i), std::ssize(order));
      labels::PreparedExamples& set = i % 4 == 1 ? left_out : fitted;
      if (set.pixels() < kMostPixels) set.add(job, examples[order[i]], order[i]);
    }
    job.lap("reading");
    const LabelSettings settings = search_settings(job, fitted, options);
    labels::store_settings(settings, *contents);
    contents->settings["examples"] = std::to_string(fitted.size());
    contents->settings["seed"] = std::to_string(job.seed());
    job.lap("searching");

    if (left_out.size() == 0) job.assume("No example could be left out, so the gain is too high.");
    const labels::PreparedExamples& judged = left_out.size() > 0 ? left_out : fitted;
    job.set_figure("fitted_examples", fitted.size());
    job.set_figure("left_out_examples", left_out.size());
    job.set_figure("input_miou", judged.judge({.softness = 0, .balance = 0}, 0).pooled);
    job.set_figure("start_miou", judged.judge(options.start).pooled);
    job.set_figure("miou", judged.judge(settings).pooled);
    job.lap("judging");
  });
  return result;
}

}  // namespace mendfield
