// `labels` and `train labels`.
#include <deque>

#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/shared_flags.h"
#include "dataset/label_inputs.h"
#include "io/label_files.h"
#include "labels/settings.h"
#include "preview/label_previews.h"

namespace mendfield::cli {
namespace {

const dataset::Role kScoresRole = {"scores",        "network", "prediction", "predictions", "pred",
                                   "probabilities", "logits",  "scribbles",  "labels",      "label"};
const dataset::Role kLabelTruthRole = {"truth", "gt", "groundtruth"};

/// The flags that both commands have.
struct LabelFlags {
  void add_to(Command& command) {
    command.section("Input");
    command.choice<ScoresAre>("--scores-are", reading.input.scores_are,
                              {{"labels", ScoresAre::labels},
                               {"probabilities", ScoresAre::probabilities},
                               {"logits", ScoresAre::logits}},
                              "By default labels for whole numbers, and probabilities for floats");
    command.option("--label-axis", reading.label_axis, "The axis of labels in an NPY file");
    command.option("--ignore", reading.input.ignore, "The value of pixels that have no label");
    command.choice<bool>("--scribbles", reading.input.scribbles, {{"yes", true}, {"no", false}},
                         "Whether labelled pixels stay; by default if most are ignored");
    add_values_flag(command, "--spacing", spacing, "Between pixels along each axis, such as 3,1,1");
    command.choice("--kind", reading.input.kind, kDepthKinds, "What the depth map's values are");
    add_photo_frame_flag(command, reading.photo_frame);
    command.section("Settings");
    for (std::size_t i = 0; i < changes.size(); ++i) {
      const auto& field = labels::kSettingFields[i];
      std::string name = field.name;
      std::ranges::replace(name, '_', '-');
      command.option("--" + name, changes[i],
                     fmt::format("{} ({})", field.help, LabelSettings().*field.member));
    }
  }

  [[nodiscard]] dataset::LabelFileOptions file_options() const {
    dataset::LabelFileOptions options = reading;
    options.input.spacing = spacing.value_or(std::vector<double>());
    return options;
  }

  [[nodiscard]] LabelSettings changed(LabelSettings settings) const {
    for (std::size_t i = 0; i < changes.size(); ++i) {
      double& setting = settings.*labels::kSettingFields[i].member;
      setting = changes[i].value_or(setting);
    }
    labels::check_settings(settings);
    return settings;
  }

  dataset::LabelFileOptions reading;
  std::optional<std::vector<double>> spacing;
  std::array<std::optional<double>, labels::kSettingFields.size()> changes;
};

struct LabelArguments {
  Input scores{kScoresRole};
  Input color{dataset::kPhotoRole};
  Input depth{dataset::kDepthRole};
  Output output{".png"};
  Output probabilities{".npy"};
  Output preview{".png"};
  LabelOptions options;
  LabelFlags flags;
  BatchFlags batch;
};

Summary refine_frame(const LabelArguments& arguments, Frame& frame, const RunOptions& run) {
  const dataset::LabelInput input(frame[arguments.scores], frame[arguments.color], frame[arguments.depth],
                                  arguments.flags.file_options());
  LabelOptions options = arguments.options;
  options.input = input.options;
  options.depth = input.depth;
  options.run = run;
  LabelResult result = refine_labels(input.scores, input.color, options);
  if (!input.assumption.empty()) result.summary.assumptions.push_back(input.assumption);

  const int slices = input.options.slices;
  frame.set(arguments.output, io::encode_labels(frame[arguments.output], result.labels, input.label_type,
                                                input.file.palette, slices));
  if (frame.has(arguments.probabilities)) {
    frame.set(arguments.probabilities,
              io::encode_probabilities(frame[arguments.probabilities], result.probabilities, slices));
  }
  if (frame.has(arguments.preview)) {
    frame.set(arguments.preview,
              io::encode_image(frame[arguments.preview], preview::preview_labels(input, result)));
  }
  return result.summary;
}

struct LabelTrainingArguments {
  std::filesystem::path folder;
  std::filesystem::path output;
  LabelTrainingOptions options;
  LabelFlags flags;
  RunFlags running;
};

TrainingResult train_on_label_folder(const LabelTrainingArguments& arguments, const RunOptions& run) {
  const dataset::Dataset truths(arguments.folder, kLabelTruthRole);
  const dataset::Dataset scores(arguments.folder, kScoresRole);
  const dataset::Dataset photos(arguments.folder, dataset::kPhotoRole);
  const dataset::Dataset depths(arguments.folder, dataset::kDepthRole);
  require(
      truths.marked() && scores.marked() && photos.marked(),
      "{} holds no examples: it needs images/, scores/ and truth/, or files with those words in their names",
      arguments.folder.string());
  std::deque<dataset::LabelInput> inputs;
  std::deque<Array> true_labels;
  std::vector<LabelExample> examples;
  for (const dataset::DatasetFile& truth : truths.files()) {
    if (truth.word.empty()) continue;
    const auto partner = [&](const dataset::Dataset& files) {
      return files.marked() ? files.partner_of(truth, kLabelTruthRole).path : std::filesystem::path();
    };
    const dataset::LabelInput& input = inputs.emplace_back(partner(scores), partner(photos), partner(depths),
                                                           arguments.flags.file_options());
    const ImageView wanted =
        input.view_over_pixels(truth.path, true_labels.emplace_back(read_array(truth.path)));
    examples.push_back({input.scores, input.color, wanted, input.depth, input.options});
  }
  TrainingResult result =
      train_labels(examples, {arguments.flags.changed({}), arguments.options.rounds, run});
  const auto percent = [&](const char* name) { return 100 * result.summary.figure(name).value(); };
  if (!arguments.running.quiet) {
    print_note(
        fmt::format("Mean IoU on {} examples left out: {:.2f} as given, {:.2f} before fitting, {:.2f} after",
                    result.summary.figure("left_out_examples").value(), percent("input_miou"),
                    percent("start_miou"), percent("miou")));
  }
  return result;
}

}  // namespace

void add_labels_command(Command& program) {
  const auto arguments = std::make_shared<LabelArguments>();
  Command command = program.add_command("labels", "Refine segmentations along the edges of their photos");
  command
      .option("SCORES", arguments->scores.path, "A label map, probabilities or logits, or a folder of them")
      .required();
  command.option("--color", arguments->color.path, "The guide: a photo, or an NPY array of any channels");
  command.option("--depth", arguments->depth.path, "A registered depth map; it may have holes");
  command.option("-o,--output", arguments->output.path, "The label map; its extension picks the format")
      .required();
  command.option("--probabilities", arguments->probabilities.path, "Write each class's probability");
  command.option("--preview", arguments->preview.path, "Draw the labels over the photo, before and after");
  add_model_flag(command, "--model", arguments->options.model, "Settings from `train labels`");
  command.option("--iterations", arguments->options.iterations, "Of mean field");
  arguments->flags.add_to(command);
  arguments->batch.add_to(command);
  command.action([arguments] {
    LabelArguments& given = *arguments;
    const auto& model = given.options.model;
    given.options.settings = given.flags.changed(model ? label_settings_of(*model) : LabelSettings());
    if (!given.batch.pairing.extension.empty()) given.output.extension.clear();
    given.batch.run(
        {{&given.scores, &given.color, &given.depth}, {&given.output, &given.probabilities, &given.preview}},
        [&](Frame& frame, const RunOptions& run) { return refine_frame(given, frame, run); });
  });
}

void add_train_labels_command(Command& train) {
  const auto arguments = std::make_shared<LabelTrainingArguments>();
  Command command = train.add_command("labels", "Kernel widths and weights, for `labels`");
  command.option("FOLDER", arguments->folder, "With images/, scores/, truth/ and perhaps depth/").required();
  command.option("-o,--output", arguments->output, "The model file").required();
  command.option("--rounds", arguments->options.rounds, "Passes over all settings");
  arguments->flags.add_to(command);
  arguments->running.add_to(command);
  command.action([arguments] {
    arguments->running.train(arguments->output,
                             [&](const RunOptions& run) { return train_on_label_folder(*arguments, run); });
  });
}

}  // namespace mendfield::cli
