// `shape` and `train shapes`.
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/shared_flags.h"
#include "crf/classes.h"
#include "io/label_files.h"
#include "preview/label_previews.h"

namespace mendfield::cli {
namespace {

struct ShapeArguments {
  Input mask{{"labels", "label", "shape", "shapes"}};
  Input missing{dataset::kMaskRole};
  Output output;
  Output probabilities{".npy"};
  Output preview{".png"};
  std::optional<Model> model;
  ShapeOptions options;
  BatchFlags batch;
};

Summary complete_shape_frame(const ShapeArguments& arguments, FrameFiles& frame, const RunOptions& run) {
  const ImageFile mask = read_labels(frame[arguments.mask]);
  const auto missing =
      frame.has(arguments.missing) ? read_mask(frame[arguments.missing]) : Image<std::uint8_t>{};
  ShapeOptions options = arguments.options;
  options.probabilities = frame.has(arguments.probabilities) || frame.has(arguments.preview);
  options.run = run;
  const ShapeResult result = arguments.model ? complete_shape(mask.pixels, missing, *arguments.model, options)
                                             : complete_shape(mask.pixels, missing, options);

  frame.set(arguments.output,
            io::encode_labels(frame[arguments.output], result.labels, {mask.pixels.type(), mask.palette}));
  if (frame.has(arguments.probabilities)) {
    frame.set(arguments.probabilities,
              io::encode_probabilities(frame[arguments.probabilities], result.probabilities));
  }
  if (frame.has(arguments.preview)) {
    frame.set(arguments.preview,
              io::encode_image(frame[arguments.preview], preview::preview_shape(mask, missing, result)));
  }
  return result.summary;
}

void add_potential_flags(Command& command, PotentialOptions& options) {
  command.section("The paper's CRF");
  command.option("--query-size", options.query_size, "q: the side of the patches that are looked up");
  command.option("--patch-size", options.patch_size, "Q: the side of their surroundings, above 3 sigma_w");
  command.option("--window-sigma", options.window_sigma, "sigma_w, in pixels");
  command.option("--feature-sigma", options.feature_sigma, "sigma_f");
  command.option("--weight", options.weight,
                 "w: by default 4 for paper, and 0 for votes, which skips the CRF");
  command.option("--landmarks", options.landmarks, "c: more than the dimensions");
  command.option("--dimensions", options.dimensions, "p: of the embedding");
  command.option("--iterations", options.iterations, "Of mean field");
}

struct ShapeTrainingArguments {
  std::vector<std::filesystem::path> folders;
  std::filesystem::path output;
  ShapeTrainingOptions options;
  RunFlags running;
};

TrainingResult train_on_mask_folders(const ShapeTrainingArguments& arguments, const RunOptions& run) {
  std::vector<Array> masks;
  std::vector<std::int32_t> classes;
  for (const auto& folder : arguments.folders) {
    const dataset::Dataset dataset(folder, {});
    require(!dataset.files().empty(), "{} holds no masks to train on", folder.string());
    for (const dataset::DatasetFile& file : dataset.files()) {
      masks.push_back(read_labels(file.path).pixels);
      // Training checks this too, but could name the mask only by its number.
      crf::collect_classes(file.path.string(), masks.back(), {}, kMaxShapeClasses, classes);
    }
  }
  ShapeTrainingOptions options = arguments.options;
  options.run = run;
  return train_shapes(std::vector<ImageView>(masks.begin(), masks.end()), options);
}

}  // namespace

void add_shape_command(Command& program) {
  const auto arguments = std::make_shared<ShapeArguments>();
  Command command = program.add_command("shape", "Fill holes in masks and label images");
  command.option("MASK", arguments->mask.path, "A label image, or a folder of them").required();
  add_model_flag(command, "--model", arguments->model,
                 "From `train shapes`; by default the built-in general one");
  command.option("-o,--output", arguments->output.path, "The result; its extension picks the format")
      .required();
  command.option("--missing", arguments->missing.path,
                 "A mask of the holes; by default the pixels of no class, such as grey ones");
  command.option("--scale", arguments->options.scale,
                 "How many times larger the shapes are than the model's; by default found by trials");
  command.choice<ShapeMethod>("--method", arguments->options.method,
                              {{"votes", ShapeMethod::votes}, {"paper", ShapeMethod::paper}},
                              "Learned votes, or the paper's CRF with no unary");
  command.option("--probabilities", arguments->probabilities.path, "Write each class's probability");
  command.option("--preview", arguments->preview.path, "Draw the input, the result and the doubt left");
  add_potential_flags(command, arguments->options.potentials);
  arguments->batch.add_to(command);
  command.action([arguments] {
    const ShapeArguments& given = *arguments;
    given.batch.run(
        {{&given.mask, &given.missing}, {&given.output, &given.probabilities, &given.preview}},
        [&](FrameFiles& frame, const RunOptions& run) { return complete_shape_frame(given, frame, run); });
  });
}

void add_train_shapes_command(Command& train) {
  const auto arguments = std::make_shared<ShapeTrainingArguments>();
  Command command = train.add_command("shapes", "A patch dictionary and learned votes, for `shape`");
  command.option("FOLDER", arguments->folders, "Label images with two or more classes among them").required();
  command.option("-o,--output", arguments->output, "The model file").required();
  command.option("--steps", arguments->options.steps,
                 "Of the network; by default 200 to 14,000, by the masks' size");
  command.option("--holes", arguments->options.holes, "Holes that are cut to weigh the votes");
  command.flag("--general", arguments->options.general, "Learn from masks of two classes, for any classes");
  arguments->running.add_to(command);
  command.action([arguments] {
    arguments->running.train(arguments->output,
                             [&](const RunOptions& run) { return train_on_mask_folders(*arguments, run); });
  });
}

}  // namespace mendfield::cli
