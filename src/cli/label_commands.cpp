// `labels`, `masks` and `train labels`.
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

const dataset::Role kLabelTruthRole = {"truth", "gt", "groundtruth"};

const Choices<ScoresAre> kScoreForms = {{"labels", ScoresAre::labels},
                                        {"probabilities", ScoresAre::probabilities},
                                        {"logits", ScoresAre::logits}};

void add_padding_flag(Command& command, std::optional<Padding>& padding) {
  command.choice<Padding>(
      "--padding", padding, {{"none", Padding::none}, {"end", Padding::end}, {"centre", Padding::centre}},
      "How the photo was fitted to the network: end for SAM, centre for YOLO; by default its "
      "edges decide");
}

struct SettingFlags {
  void add_to(Command& command) {
    command.section("Settings, in place of the model's (in brackets, the default model's)");
    const LabelSettings defaults = label_settings_of(load_model(labels::kDefaultModel));
    for (std::size_t i = 0; i < changes.size(); ++i) {
      const auto& field = labels::kSettingFields[i];
      std::string name = field.name;
      std::ranges::replace(name, '_', '-');
      command.option("--" + name, changes[i], fmt::format("{} ({})", field.help, defaults.*field.member));
    }
  }

  [[nodiscard]] LabelSettings given() const {
    LabelSettings settings;
    for (std::size_t i = 0; i < changes.size(); ++i) {
      if (const auto& value = changes[i]) labels::set_setting(labels::kSettingFields[i], *value, settings);
    }
    return settings;
  }

  std::array<std::optional<double>, labels::kSettingFields.size()> changes;
};

/// The flags of `labels` and `train labels`.
struct LabelFlags {
  void add_to(Command& command) {
    command.section("Input");
    command.choice("--scores-are", reading.input.scores_are, kScoreForms,
                   "By default labels for whole numbers, and probabilities for floats");
    add_padding_flag(command, reading.input.padding);
    command.option("--label-axis", reading.label_axis, "The axis of labels in an NPY or NPZ file");
    command.option("--key", reading.key, "The name of the scores in an NPZ file");
    command.option("--color-key", reading.color_key, "The name of the guide in an NPZ file");
    command.option("--ignore", reading.input.ignore, "The value of pixels that have no label");
    command.choice<bool>("--scribbles", reading.input.scribbles, {{"yes", true}, {"no", false}},
                         "Whether labelled pixels stay; by default if most are ignored");
    add_values_flag(command, "--spacing", spacing,
                    "Between pixels along z, y and x, such as 3,1,1; NIfTI has its own");
    command.choice("--kind", reading.input.kind, kDepthKinds, "What the depth map's values are");
    add_photo_frame_flag(command, reading.photo_frame);
    add_depth_file_flags(command, reading.depth_file);
    settings.add_to(command);
  }

  [[nodiscard]] dataset::LabelFileOptions file_options() const {
    dataset::LabelFileOptions options = reading;
    options.input.spacing = spacing.value_or(std::vector<double>());
    return options;
  }

  dataset::LabelFileOptions reading;
  std::optional<std::vector<double>> spacing;
  SettingFlags settings;
};

struct LabelArguments {
  Input scores{.role = dataset::kScoresRole, .others = dataset::kArrayExtensions};
  Input color{.role = dataset::kPhotoRole, .others = dataset::kArrayExtensions};
  Input depth{dataset::kDepthRole};
  Output output{.extension = ".png", .nifti = true};
  Output probabilities{.extension = ".npy", .nifti = true};
  Output preview{".png"};
  LabelOptions options;
  LabelFlags flags;
  BatchFlags batch;
};

Summary refine_frame(const LabelArguments& arguments, FrameFiles& frame, const RunOptions& run) {
  const dataset::LabelInput input(frame[arguments.scores], frame[arguments.color], frame[arguments.depth],
                                  arguments.flags.file_options());
  LabelOptions options = arguments.options;
  options.input = input.options;
  options.depth = input.depth;
  options.run = run;
  options.probabilities = frame.has(arguments.probabilities) || frame.has(arguments.preview);
  LabelResult result = refine_labels(input.scores, input.color, options);
  std::ranges::copy(input.assumptions, std::back_inserter(result.summary.assumptions));

  frame.set(arguments.output, io::encode_labels(frame[arguments.output], result.labels, input.storage));
  if (frame.has(arguments.probabilities)) {
    frame.set(arguments.probabilities,
              io::encode_probabilities(frame[arguments.probabilities], result.probabilities, input.storage));
  }
  if (frame.has(arguments.preview)) {
    frame.set(arguments.preview,
              io::encode_image(frame[arguments.preview], preview::preview_labels(input, result)));
  }
  return result.summary;
}

struct MaskArguments {
  Input masks{.role = dataset::kMaskRole, .others = dataset::kArrayExtensions};
  Input color{dataset::kPhotoRole};
  Input boxes{.role = {"boxes", "box", "bboxes"}, .others = dataset::kArrayExtensions};
  Output output{".npy"};
  Output alpha{".npy"};
  Output cutout{".png"};
  MaskOptions options;
  std::string key;
  PhotoFrame photo_frame = PhotoFrame::automatic;
  SettingFlags settings;
  BatchFlags batch;
};

/// A plane for each mask: of 0 and 255, or its opacity times 255. `shape` ends with the photo's height and
/// width.
Array stacked_masks(std::span<const RefinedMask> masks, const std::vector<std::int64_t>& shape,
                    bool opacity) {
  const std::int64_t width = shape.back();
  Array stack(ElementType::uint8, shape);
  std::uint8_t* plane = stack.elements<std::uint8_t>().data();
  for (const RefinedMask& mask : masks) {
    const Image<float>& shares = opacity ? mask.alpha : mask.probabilities;
    for (int y = 0; y < shares.height(); ++y) {
      std::transform(shares.row(y), shares.row(y) + shares.width(),
                     plane + (mask.top + y) * width + mask.left, [=](float share) {
                       return std::lround(UINT8_MAX * (opacity ? share : share > 0.5F ? 1 : 0));
                     });
    }
    plane += shape[shape.size() - 2] * width;
  }
  return stack;
}

/// Objects that meet in a pixel each cover a part of it.
Image<float> opacity_of_all(std::span<const RefinedMask> masks, const ImageView& color) {
  Image<float> all(color.height, color.width);
  for (const RefinedMask& mask : masks) {
    for (int y = 0; y < mask.alpha.height(); ++y) {
      float* row = &all(mask.top + y, mask.left);
      for (int x = 0; x < mask.alpha.width(); ++x) row[x] = std::min(row[x] + mask.alpha(y, x), 1.0F);
    }
  }
  return all;
}

Summary refine_frames_masks(const MaskArguments& arguments, FrameFiles& frame, const RunOptions& run) {
  ImageFile given;
  const std::vector<ImageView> masks = dataset::read_masks(frame[arguments.masks], arguments.key, given);
  MaskOptions options = arguments.options;
  options.run = run;
  options.alpha = frame.has(arguments.alpha) || frame.has(arguments.cutout);
  if (frame.has(arguments.boxes)) options.boxes = dataset::read_boxes(frame[arguments.boxes]);
  // Masks in boxes say nothing of which way the photo is turned, and neither does a square.
  const auto side = [&](int i) {
    return options.boxes ? 1 : static_cast<int>(given.pixels.shape().end()[i]);
  };
  const MatchedPhoto photo =
      read_photo_for(frame[arguments.color], side(-2), side(-1), arguments.photo_frame);
  const ImageView color = photo.pixels;
  MaskResult result = refine_masks(masks, color, options);
  if (!photo.assumption.empty()) result.summary.assumptions.push_back(photo.assumption);

  const auto set_stack = [&](const Output& output, bool opacity) {
    std::vector<std::int64_t> shape = {color.height, color.width};
    if (given.pixels.shape().size() > 2 || result.from_instance_map)
      shape.insert(shape.begin(), std::ssize(result.masks));
    require(shape.size() == 2 || io::format_of(frame[output]).channels.empty(),
            "{}: only .npy holds a stack of masks", frame[output].string());
    frame.set(output, io::encode_array(frame[output], stacked_masks(result.masks, shape, opacity)));
  };
  if (frame.has(arguments.alpha)) set_stack(arguments.alpha, true);
  if (frame.has(arguments.cutout)) {
    frame.set(arguments.cutout,
              io::encode_image(frame[arguments.cutout],
                               cut_out(color, opacity_of_all(result.masks, color), {run.threads})));
  }
  if (result.from_instance_map) {
    frame.set(arguments.output, io::encode_labels(frame[arguments.output],
                                                  labels_of_masks(result.masks, color.height, color.width),
                                                  {given.pixels.type(), given.palette}));
  } else {
    set_stack(arguments.output, false);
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
  const dataset::Dataset truths(arguments.folder, kLabelTruthRole, {}, dataset::kArrayExtensions);
  const dataset::Dataset scores(arguments.folder, dataset::kScoresRole, {}, dataset::kArrayExtensions);
  const dataset::Dataset photos(arguments.folder, dataset::kPhotoRole, {}, dataset::kArrayExtensions);
  const dataset::Dataset depths(arguments.folder, dataset::kDepthRole);
  require(
      truths.marked() && scores.marked() && photos.marked(),
      "{} holds no examples: it needs images/, scores/ and truth/, or files with those words in their names",
      arguments.folder.string());
  std::deque<dataset::LabelInput> inputs;
  std::vector<LabelExample> examples;
  for (const dataset::DatasetFile& truth : truths.files()) {
    if (truth.word.empty()) continue;
    const auto partner = [&](const dataset::Dataset& files) {
      return files.marked() ? files.partner_of(truth, kLabelTruthRole).path : std::filesystem::path();
    };
    dataset::LabelInput& input = inputs.emplace_back(partner(scores), partner(photos), partner(depths),
                                                     arguments.flags.file_options());
    examples.push_back({input.scores, input.color, input.read_truth(truth.path), input.depth, input.options});
  }
  LabelTrainingOptions options = arguments.options;
  options.run = run;
  options.start = arguments.flags.settings.given();
  TrainingResult result = train_labels(examples, options);
  const auto percent = [&](const char* name) { return 100 * result.summary.figure(name).value(); };
  if (!arguments.running.quiet && options.folds > 0) {
    print_note(fmt::format(
        "Mean IoU in {} folds of cross-validation: {:.2f} as given, {:.2f} before fitting, {:.2f} after",
        result.summary.figure("folds").value(), percent("input_miou"), percent("start_miou"),
        percent("miou")));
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
  command.option("--color", arguments->color.path,
                 "The guide: a photo, or an NPY, NPZ or NIfTI array of any channels");
  command.option("--depth", arguments->depth.path, "A registered depth map; it may have holes");
  command.option("-o,--output", arguments->output.path, "The label map; its extension picks the format")
      .required();
  command.option("--probabilities", arguments->probabilities.path, "Write each class's probability");
  command.option("--preview", arguments->preview.path, "Draw the labels over the photo, before and after");
  add_model_flag(command, "--model", arguments->options.model,
                 "border_net, gated_crf, plain_crf, or a file from `train labels`");
  command.option("--iterations", arguments->options.iterations, "Of mean field");
  arguments->flags.add_to(command);
  arguments->batch.add_to(command);
  command.action([arguments] {
    LabelArguments& given = *arguments;
    given.options.settings = given.flags.settings.given();
    if (!given.batch.pairing.extension.empty()) given.output.extension.clear();
    given.batch.run(
        {{&given.scores, &given.color, &given.depth}, {&given.output, &given.probabilities, &given.preview}},
        [&](FrameFiles& frame, const RunOptions& run) { return refine_frame(given, frame, run); });
  });
}

void add_masks_command(Command& program) {
  const auto arguments = std::make_shared<MaskArguments>();
  Command command = program.add_command("masks", "Refine instance masks, which may overlap");
  command
      .option("MASKS", arguments->masks.path,
              "N x H x W masks in an NPY or NPZ file, an instance map, or a folder of them")
      .required();
  command.option("--color", arguments->color.path, "The photo").required();
  command
      .option("-o,--output", arguments->output.path,
              "The masks as 0 and 255, or an instance map for one that is given")
      .required();
  command.option("--alpha", arguments->alpha.path, "Write each object's opacity, from 0 to 255");
  command.option("--cutout", arguments->cutout.path,
                 "Write an RGBA picture of the objects, without the background's colour in their rims");
  command.option("--boxes", arguments->boxes.path,
                 "N x 4 as x0, y0, x1, y1 in an NPY or NPZ file; each mask covers its box");
  add_padding_flag(command, arguments->options.padding);
  add_model_flag(command, "--model", arguments->options.model, "As for `labels`");
  command.option("--iterations", arguments->options.iterations, "Of mean field");
  command.choice("--scores-are", arguments->options.scores_are, kScoreForms,
                 "By default floats are probabilities; labels is for an instance map");
  command.option("--key", arguments->key, "The name of the masks in an NPZ file");
  add_photo_frame_flag(command, arguments->photo_frame);
  arguments->settings.add_to(command);
  arguments->batch.add_to(command);
  command.action([arguments] {
    MaskArguments& given = *arguments;
    given.options.settings = given.settings.given();
    given.batch.run(
        {{&given.masks, &given.color, &given.boxes}, {&given.output, &given.alpha, &given.cutout}},
        [&](FrameFiles& frame, const RunOptions& run) { return refine_frames_masks(given, frame, run); });
  });
}

void add_train_labels_command(Command& train) {
  const auto arguments = std::make_shared<LabelTrainingArguments>();
  Command command =
      train.add_command("labels", "A model for `labels` and `masks` that is fitted to your network");
  command.option("FOLDER", arguments->folder, "With images/, scores/, truth/ and perhaps depth/").required();
  command.option("-o,--output", arguments->output, "The model file").required();
  command.option("--rounds", arguments->options.rounds, "Passes of the search over the settings");
  command.option("--steps", arguments->options.steps, "Of gradient descent");
  command.option("--folds", arguments->options.folds, "Of the cross-validation; 0 does without");
  add_model_flag(command, "--model", arguments->options.model,
                 "Where training starts; by default border_net");
  command.flag("--new-gate", arguments->options.new_gate, "Learn a gate from nothing, and for any classes");
  arguments->flags.add_to(command);
  arguments->running.add_to(command);
  command.action([arguments] {
    arguments->running.train(arguments->output,
                             [&](const RunOptions& run) { return train_on_label_folder(*arguments, run); });
  });
}

}  // namespace mendfield::cli
