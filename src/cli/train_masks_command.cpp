// `train masks`.
#include <deque>

#include "cli/commands.h"
#include "cli/run_flags.h"
#include "cli/shared_flags.h"
#include "core/check.h"
#include "dataset/dataset.h"
#include "mendfield/io.h"
#include "mendfield/mask_training.h"

namespace mendfield::cli {
namespace {

struct MaskTrainingArguments {
  /// Its examples share the folder's weight.
  void add_folder(const std::filesystem::path& folder, double weight) {
    const dataset::Role truth_role = {"truth", "gt", "groundtruth", "segments"};
    const dataset::Dataset truths(folder, truth_role);
    const dataset::Dataset photos(folder, dataset::kPhotoRole);
    const dataset::Dataset scores(folder,
                                  {"probability", "probabilities", "scores", "network", "predictions"});
    require(truths.marked() && photos.marked(), "{} holds no examples: it needs images/ and truth/",
            folder.string());
    const std::size_t first = examples.size();
    for (const dataset::DatasetFile& truth : truths.files()) {
      if (truth.word.empty()) continue;
      LabelExample& example = examples.emplace_back();
      example.truth = pixels.emplace_back(read_labels(truth.path).pixels);
      example.color = pixels.emplace_back(read_photo(photos.partner_of(truth, truth_role).path));
      example.input.ignore = ignore;
      if (!scores.marked()) continue;
      const dataset::DatasetFile& file = scores.partner_of(truth, truth_role);
      example.scores = pixels.emplace_back(read_labels(file.path).pixels);
      if (file.word.starts_with("probabilit")) example.input.scores_are = ScoresAre::probabilities;
    }
    for (LabelExample& example : std::span(examples).subspan(first))
      example.weight = weight / static_cast<double>(examples.size() - first);
  }

  void train() {
    if (weights && weights->size() != folders.size())
      throw UsageError(
          fmt::format("--weights has {} values for {} folders", weights->size(), folders.size()));
    if (!options.checkpoint.path.empty()) require_writable(options.checkpoint.path);
    running.train(output, [&](const RunOptions& run) {
      for (std::size_t i = 0; i < folders.size(); ++i) add_folder(folders[i], weights ? (*weights)[i] : 1);
      options.run = run;
      return train_masks(examples, options);
    });
  }

  std::vector<std::filesystem::path> folders;
  std::optional<std::vector<double>> weights;
  std::optional<std::int64_t> ignore;
  std::filesystem::path output;
  MaskTrainingOptions options;
  RunFlags running;
  std::deque<Array> pixels;
  std::vector<LabelExample> examples;
};

}  // namespace

void add_train_masks_command(Command& train) {
  const auto arguments = std::make_shared<MaskTrainingArguments>();
  MaskTrainingOptions& options = arguments->options;
  Command command = train.add_command("masks", "The network that `masks` and `labels` run near borders");
  command
      .option("FOLDER", arguments->folders, "Each with images/, truth/, and perhaps network/ or probability/")
      .required();
  command.option("-o,--output", arguments->output, "The model file").required();
  add_values_flag(command, "--weights", arguments->weights, "How often each folder is drawn, such as 3,1,1");
  command.option("--ignore", arguments->ignore, "The value of the truth's pixels that are not scored");
  command.option("--checkpoint", options.checkpoint.path, "Save the state here, and resume from it");
  command.option("--checkpoint-every", options.checkpoint.every, "Steps between saves");
  command.section("Training");
  add_model_flag(command, "--start", options.start, "A label model to go on from; by default gated_crf");
  command.option("--steps", options.steps, "Updates of the weights");
  command.option("--batch", options.batch, "Scenes per step");
  command.option("--learning-rate", options.learning_rate, "The size of an update");
  command.option("--pasted", options.pasted, "The share of scenes in which one photo is pasted on another");
  arguments->running.add_to(command);
  command.action([arguments] { arguments->train(); });
}

}  // namespace mendfield::cli
