// `train field` and `train gated`, which read the same folders.
#include <sstream>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/run_flags.h"
#include "cli/shared_flags.h"
#include "core/file.h"
#include "dataset/examples.h"
#include "mendfield/field.h"
#include "mendfield/gated.h"

namespace mendfield::cli {
namespace {

template <class Options>
struct TrainingArguments {
  using Trainer = TrainingResult (*)(std::span<const Example>, const Options&);

  void add_to(Command& command) {
    command.option("FOLDER", folders, "Scene folders, color/ beside depth/, or plain images");
    command.option("-o,--output", output, "The model file").required();
    command.choice("--kind", reading.kind, kDepthKinds, "What the maps hold; by default their names say");
    add_depth_file_flags(command, reading.depth_files);
    add_photo_file_flags(command, reading.photo_files);
    command.option("--checkpoint", options.checkpoint.path, "Save the state here, and resume from it");
    command.option("--checkpoint-every", options.checkpoint.every, "Steps between saves");
    command.section("Training");
    command.option("--steps", options.steps, "Updates of the weights");
    command.option("--batch", options.batch, "Patches per step");
  }

  void train(Trainer trainer, const std::vector<std::filesystem::path>& other_inputs = {}) {
    if (folders.empty() && folders_with_truth.empty()) throw UsageError("FOLDER is required");
    require_writable(output, other_inputs);
    if (!options.checkpoint.path.empty()) require_writable(options.checkpoint.path, other_inputs);
    running.train(output, [&](const RunOptions& run) {
      dataset::ExampleSet set;
      for (const auto& folder : folders) {
        for (const std::string& reason : set.add_folder(folder, reading, run))
          print_note("Left out " + reason);
      }
      for (const auto& folder : folders_with_truth) {
        for (const std::string& reason : set.add_folder_with_truth(folder, reading, run))
          print_note("Left out " + reason);
      }
      options.run = run;
      TrainingResult result = trainer(set.examples(), options);
      // The summary says so too, but not under --quiet.
      if (running.quiet && result.summary.figure("error_after") > result.summary.figure("error_before"))
        print_note(
            "The trained model is worse than its start. An adapted model of the same description is then "
            "saved unchanged.");
      return result;
    });
  }

  std::vector<std::filesystem::path> folders;
  std::vector<std::filesystem::path> folders_with_truth;
  std::filesystem::path output;
  dataset::ExampleFolderOptions reading;
  Options options;
  RunFlags running;
};

}  // namespace

void add_train_field_command(Command& train) {
  const auto arguments = std::make_shared<TrainingArguments<FieldTrainingOptions>>();
  FieldTrainingOptions& options = arguments->options;
  Command command = train.add_command("field", "A Field of Experts over intensity, depth or both");
  arguments->add_to(command);
  command.option("--filters", options.filters, "How many experts");
  command.option("--filter-size", options.filter_size, "Pixels on a filter's side");
  command.option("--patch-size", options.patch_size, "Pixels on a patch's side");
  command.option("--sweeps", options.sweeps, "Gibbs sweeps per step");
  command.option("--learning-rate", options.learning_rate, "Of the filters");
  arguments->running.add_to(command);
  command.action([arguments] {
    arguments->reading.plain_files_are_depth = arguments->reading.kind.has_value();
    arguments->train(train_field);
  });
}

void add_train_gated_command(Command& train) {
  const auto arguments = std::make_shared<TrainingArguments<GatedTrainingOptions>>();
  const auto start = std::make_shared<std::filesystem::path>();
  const auto description = std::make_shared<std::filesystem::path>();
  const auto turns = std::make_shared<std::string>();
  GatedTrainingOptions& options = arguments->options;
  arguments->reading.plain_files_are_depth = true;
  Command command = train.add_command("gated", "The gated field; raw frames with holes need no ground truth");
  arguments->add_to(command);
  command.option("--start", *start, "The model to adapt, such as cascade; by default from scratch");
  command.option("--description", *description,
                 "A JSON file with the model's stages; by default those of the start");
  command.option("--with-truth", arguments->folders_with_truth,
                 "Folders whose maps each have a truth beside them");
  command.option("--crop-size", options.crop_size, "Pixels on a patch's side");
  command.option("--validation", options.validation,
                 "The share of the frames that is left out to judge the model");
  command.option("--learning-rate", options.learning_rate, "By default lower when adapting");
  command.option("--generated", options.generated, "The share of patches from generated scenes");
  command.option("--turns", *turns, "The pipelines that take turns to learn, such as pixels,coarse,guided");
  arguments->running.add_to(command);
  command.action([arguments, start, description, turns] {
    std::istringstream names(*turns);
    for (std::string name; std::getline(names, name, ',');) arguments->options.turns.push_back(name);
    if (!start->empty()) arguments->options.start = load_model(*start);
    if (!description->empty()) {
      const Bytes text = read_file(*description, 1 << 20);
      arguments->options.description.assign(reinterpret_cast<const char*>(text.data()), text.size());
    }
    arguments->train(train_gated, {*start, *description});
  });
}

}  // namespace mendfield::cli
