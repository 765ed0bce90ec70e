// `train risk`.
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/run_flags.h"
#include "cli/shared_flags.h"
#include "dataset/examples.h"
#include "mendfield/risk.h"

namespace mendfield::cli {
namespace {

struct RiskTrainingArguments {
  void train() {
    if (!options.checkpoint.path.empty()) require_writable(options.checkpoint.path);
    if (!start.empty()) options.start = load_model(start);
    running.train(output, [&](const RunOptions& run) {
      dataset::ExampleSet set;
      for (const auto& folder : folders) {
        for (const std::string& reason : set.add_folder(folder, reading, run))
          print_note("Left out " + reason);
      }
      options.run = run;
      return train_risk(set.examples(), options);
    });
  }

  std::vector<std::filesystem::path> folders;
  std::filesystem::path output;
  std::string start;
  dataset::ExampleFolderOptions reading;
  RiskTrainingOptions options;
  RunFlags running;
};

}  // namespace

void add_train_risk_command(Command& train) {
  const auto arguments = std::make_shared<RiskTrainingArguments>();
  RiskTrainingOptions& options = arguments->options;
  arguments->reading.plain_files_are_depth = true;
  Command command = train.add_command("risk", "The judge of which estimates of depth are likely to be wrong");
  command.option("FOLDER", arguments->folders, "Scene folders, color/ beside depth/, or plain depth maps")
      .required();
  command.option("-o,--output", arguments->output, "The model file").required();
  command.choice("--kind", arguments->reading.kind, kDepthKinds,
                 "What the maps hold; by default their names say");
  add_depth_file_flags(command, arguments->reading.depth_files);
  add_photo_file_flags(command, arguments->reading.photo_files);
  command.option("--checkpoint", options.checkpoint.path, "Save the state here, and resume from it");
  command.option("--checkpoint-every", options.checkpoint.every, "Steps between saves");
  command.section("Training");
  command.option("--start", arguments->start, "A judge to go on training: risk, or a file");
  command.option("--steps", options.steps, "Updates of the weights");
  command.option("--batch", options.batch, "Frames per step");
  command.option("--frames", options.frames, "How many frames are given holes and completed");
  command.option("--frame-size", options.frame_size, "The most pixels on a frame's side");
  command.option("--learning-rate", options.learning_rate, "The size of an update");
  command.option("--generated", options.generated, "The share of frames from generated scenes");
  command.option("--validation", options.validation,
                 "The share of the examples that is left out to measure the judge");
  arguments->running.add_to(command);
  command.action([arguments] { arguments->train(); });
}

}  // namespace mendfield::cli
