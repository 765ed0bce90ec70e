#include <cmath>
#include <numeric>

#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/shared_flags.h"
#include "dataset/label_inputs.h"
#include "dataset/scored_maps.h"
#include "io/formats.h"
#include "io/printable.h"
#include "mendfield/evaluate.h"
#include "preview/sheet.h"

namespace mendfield::cli {
namespace {

enum class Task { depth, image, labels };

struct EvaluateArguments {
  Input result{.role = dataset::kDepthRole, .others = dataset::kArrayExtensions};
  Input truth{.role = dataset::kTruthRole, .others = dataset::kArrayExtensions};
  Input given{dataset::kDepthRole};
  Input mask{.role = dataset::kMaskRole, .others = dataset::kArrayExtensions};
  Input stddev{dataset::kDepthRole};
  std::filesystem::path report;
  std::filesystem::path sheet;
  int worst = 6;
  Task task = Task::depth;
  EvaluationOptions options;
  ReadOptions reading;
  BatchFlags batch;
};

struct Comparison {
  Array result;
  Array truth;
  Evaluation evaluation;
};

/// Where the truth declares a nodata, that alone means unknown, and `read_depth` makes it NaN.
std::optional<std::vector<double>> invalid_in(const EvaluateArguments& arguments, const FrameFiles& frame) {
  const io::Format* format = io::find_format(frame[arguments.truth]);
  const bool is_declared = !arguments.options.invalid && arguments.task == Task::depth && format != nullptr &&
                           format->holds_georeference() && read_georeference(frame[arguments.truth]).nodata;
  return is_declared ? std::vector<double>{} : arguments.options.invalid;
}

ImageFile read_as_image(const EvaluateArguments& arguments, const Input& input, const FrameFiles& frame) {
  const std::filesystem::path& path = frame[input];
  if (&input == &arguments.mask) return {Array(read_mask(path))};
  if (arguments.task == Task::labels) return read_labels(path);
  if (arguments.task == Task::image) return {io::read_intensities(path)};
  // The result and its uncertainty are files that we wrote.
  const bool ours = &input == &arguments.result || &input == &arguments.stddev;
  ReadOptions reading = ours ? ReadOptions{.bit_rotation = 0} : arguments.reading;
  reading.invalid = invalid_in(arguments, frame);
  return {read_depth(path, reading)};
}

Comparison compare(const EvaluateArguments& arguments, const FrameFiles& frame) {
  const auto read = [&](const Input& input) {
    return dataset::read_scored_map(frame[input], [&] { return read_as_image(arguments, input, frame); });
  };
  dataset::ScoredMap result = read(arguments.result);
  dataset::ScoredMap truth = read(arguments.truth);
  dataset::require_comparable(result, truth);
  if (arguments.task == Task::labels) {
    dataset::number_colors(result, truth);
    dataset::match_masks(result, truth);
  }
  const auto read_like_truth = [&](const Input& input) {
    if (!frame.has(input)) return Array{};
    dataset::ScoredMap map = read(input);
    dataset::require_comparable(map, truth);
    return std::move(map.pixels);
  };
  const Array given = read_like_truth(arguments.given);
  const Array stddev = read_like_truth(arguments.stddev);
  const Array mask = read_like_truth(arguments.mask);
  Comparison comparison{std::move(result.pixels), std::move(truth.pixels), {}};
  EvaluationOptions options = arguments.options;
  options.invalid = invalid_in(arguments, frame);
  options.given = given;
  options.stddev = stddev;
  options.mask = mask;
  options.slices = static_cast<int>(comparison.truth.shape()[0] / truth.shape.end()[-2]);
  constexpr std::array kEvaluators = {evaluate_depth, evaluate_image, evaluate_labels};
  comparison.evaluation =
      kEvaluators.at(static_cast<int>(arguments.task))(comparison.result, comparison.truth, options);
  return comparison;
}

/// The frames that were scored. Each one's figures are its scores, then its count of pixels.
std::vector<const FrameReport*> scored_frames(const BatchReport& report) {
  std::vector<const FrameReport*> scored;
  for (const FrameReport& frame : report.frames) {
    if (frame.error.empty()) scored.push_back(&frame);
  }
  return scored;
}

std::vector<NamedValue> mean_scores(const std::vector<const FrameReport*>& scored) {
  std::vector<NamedValue> means = scored.front()->summary.figures;
  for (std::size_t i = 0; i < means.size(); ++i) {
    const auto add = [&](double sum, const FrameReport* frame) {
      return sum + frame->summary.figures[i].value;
    };
    means[i].value =
        std::accumulate(scored.begin(), scored.end(), 0.0, add) / static_cast<double>(scored.size());
  }
  return means;
}

void print_table(const std::vector<const FrameReport*>& scored, const std::vector<NamedValue>& means) {
  std::size_t width = 4;
  for (const FrameReport* frame : scored) width = std::max(width, io::printable(frame->input).size());
  const auto print_row = [&](std::string_view title, const std::vector<NamedValue>& scores) {
    fmt::print("{:<{}}", title, width);
    for (const auto& [name, value] : scores) fmt::print(" {:>11.{}g}", value, name == "pixels" ? 9 : 5);
    fmt::print("\n");
  };
  fmt::print("{:<{}}", "", width);
  for (const NamedValue& score : means) fmt::print(" {:>11}", score.name);
  fmt::print("\n");
  for (const FrameReport* frame : scored) print_row(io::printable(frame->input), frame->summary.figures);
  if (scored.size() > 1) print_row("mean", means);
}

/// One row for each of the worst frames: result, truth and error. They are read again, which keeps the memory
/// of a long run flat.
io::Picture draw_worst(const EvaluateArguments& arguments, const FrameList& frames,
                       std::vector<const FrameReport*> scored) {
  constexpr int kSide = 400;
  const auto first_score = [](const FrameReport* frame) { return frame->summary.figures[0].value; };
  std::ranges::stable_sort(scored, {}, first_score);
  if (arguments.task != Task::labels) std::ranges::reverse(scored);
  scored.resize(std::min<std::size_t>(scored.size(), arguments.worst));

  std::vector<preview::Panel> panels;
  for (const FrameReport* report : scored) {
    const auto [result, truth, evaluation] = compare(arguments, frames.frame(report->index));
    const auto invalid = arguments.task == Task::depth
                             ? invalid_in(arguments, frames.frame(report->index))
                             : arguments.options.invalid.value_or(std::vector<double>{});
    const Image<float> wanted = known_depth(truth, invalid);
    const io::ColorScale scale =
        io::fit_scale(wanted, arguments.task == Task::image ? io::Ramp::grey : io::Ramp::spectrum);
    const auto& [score, value] = evaluation.scores[0];
    panels.push_back(preview::panel_of_values(frames.lead(report->index).name.string(),
                                              known_depth(result, invalid), scale));
    panels.push_back(preview::panel_of_values("truth", wanted, scale));
    panels.push_back(preview::panel_of_values(fmt::format("error: {} {:.4g}", score, value), evaluation.error,
                                              io::fit_scale(evaluation.error, io::Ramp::heat)));
  }
  return preview::arrange(panels, 3, kSide);
}

/// Means over fewer frames than the truth has cannot be compared with others, so even --quiet says this.
std::vector<std::string> name_truths_without_result(const EvaluateArguments& arguments,
                                                    const FrameList& frames) {
  constexpr std::size_t kMostNamed = 20;
  std::vector<std::string> names;
  for (const auto& path : frames.unpaired(arguments.truth)) {
    names.push_back(path.string());
    if (names.size() <= kMostNamed)
      print_note(fmt::format("{}: it has no result, and is not scored", names.back()));
  }
  if (names.size() > kMostNamed) {
    print_note(fmt::format("{} more have no result; --json lists them all", names.size() - kMostNamed));
  }
  return names;
}

void run_evaluate(EvaluateArguments& arguments) {
  // A result keeps the name of what it was made from.
  if (arguments.task == Task::labels) {
    dataset::Role& words = arguments.result.role;
    words.insert(words.end(), dataset::kScoresRole.begin(), dataset::kScoresRole.end());
  }
  if (arguments.worst < 1) throw UsageError("--worst must be positive");
  if (arguments.task != Task::depth && !(arguments.given.path.empty() && arguments.stddev.path.empty())) {
    throw UsageError("--given and --stddev are for depth; choose other pixels with --mask");
  }
  const FrameList frames(
      {{&arguments.result, &arguments.truth, &arguments.given, &arguments.mask, &arguments.stddev}, {}},
      arguments.batch.pairing);
  for (const auto& path : {arguments.report, arguments.sheet}) {
    if (!path.empty()) require_writable(path, frames.input_files());
  }
  if (!arguments.sheet.empty()) io::format_of(arguments.sheet);
  const auto score = [&](FrameFiles& frame, const RunOptions& /*run*/) {
    const Evaluation evaluation = compare(arguments, frame).evaluation;
    Summary summary;
    summary.figures = evaluation.scores;
    summary.figures.push_back({"pixels", static_cast<double>(evaluation.pixels)});
    return summary;
  };
  const BatchReport report = arguments.batch.run_frames(frames, score, true);
  const auto without_result = name_truths_without_result(arguments, frames);
  const auto scored = scored_frames(report);
  if (!scored.empty()) {
    const auto means = mean_scores(scored);
    const std::string json = scores_to_json(report, means, without_result);
    arguments.batch.running.json ? fmt::print("{}", json) : print_table(scored, means);
    if (!arguments.report.empty()) write_file(arguments.report, std::as_bytes(std::span(json)));
    if (!arguments.sheet.empty()) write_image(arguments.sheet, draw_worst(arguments, frames, scored));
  }
  require_success(report);
}

}  // namespace

void add_evaluate_command(Command& program) {
  const auto arguments = std::make_shared<EvaluateArguments>();
  Command command = program.add_command("evaluate", "Score results against the truth");
  command.option("RESULT", arguments->result.path, "A result, or a folder of them").required();
  command.option("TRUTH,--truth", arguments->truth.path, "The truth, in the same unit").required();
  command.choice<Task>("--task", arguments->task,
                       {{"depth", Task::depth}, {"image", Task::image}, {"labels", Task::labels}},
                       "What the files hold");
  command.option("--mask", arguments->mask.path, "Score only its pixels");
  command.option("--given", arguments->given.path, "Depth before completion; score only its holes");
  command.option("--stddev", arguments->stddev.path,
                 "The result's uncertainty; score how often it holds the truth");
  add_values_flag(command, "--invalid", arguments->options.invalid,
                  "Values that mean unknown, or labels to ignore");
  command.option("--white", arguments->options.white,
                 "For PSNR; by default from the truth's type and values");
  add_depth_file_flags(command, arguments->reading);
  command.section("Outputs");
  command.option("-o,--output", arguments->report, "Write the scores as JSON");
  command.option("--sheet", arguments->sheet, "Draw the worst frames");
  command.option("--worst", arguments->worst, "How many to draw");
  command.flag("--json", arguments->batch.running.json, "Print JSON in place of the table");
  arguments->batch.add_reading_flags(command);
  command.option("--threads", arguments->batch.running.options.threads, "0 uses every core");
  command.flag("-q,--quiet", arguments->batch.running.quiet, "Print no progress");
  command.action([arguments] { run_evaluate(*arguments); });
}

}  // namespace mendfield::cli
