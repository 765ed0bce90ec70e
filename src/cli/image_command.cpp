#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/shared_flags.h"
#include "io/formats.h"
#include "preview/previews.h"

namespace mendfield::cli {
namespace {

struct ImageArguments {
  Input image{dataset::kPhotoRole};
  Input depth{dataset::kDepthRole};
  Input missing{dataset::kMaskRole};
  Output output;
  Output uncertainty{".tif"};
  Output preview{".png"};
  RestoreOptions options;
  ReadOptions depth_file;
  BatchFlags batch;
};

Summary restore_frame(const ImageArguments& arguments, FrameFiles& frame, const RunOptions& run) {
  const Array image = io::read_intensities(frame[arguments.image]);
  const Array depth =
      frame.has(arguments.depth) ? read_depth(frame[arguments.depth], arguments.depth_file) : Array{};
  const auto missing =
      frame.has(arguments.missing) ? read_mask(frame[arguments.missing]) : Image<std::uint8_t>{};
  RestoreOptions options = arguments.options;
  options.depth = depth;
  options.missing = missing;
  options.run = run;
  const RestoreResult result = restore_image(image, options);

  const double white = result.summary.figure("white").value();
  frame.set(arguments.output,
            io::encode_intensities(frame[arguments.output], result.image, image.type(), white));
  if (frame.has(arguments.uncertainty)) {
    const auto& path = frame[arguments.uncertainty];
    const auto type = io::format_of(path).holds(ElementType::float32) ? ElementType::float32 : image.type();
    frame.set(arguments.uncertainty, io::encode_intensities(path, result.stddev, type, white));
  }
  if (frame.has(arguments.preview)) {
    frame.set(arguments.preview, io::encode_image(frame[arguments.preview],
                                                  preview::preview_restoration(image, options, result)));
  }
  return result.summary;
}

}  // namespace

void add_image_command(Command& program) {
  const auto arguments = std::make_shared<ImageArguments>();
  RestoreOptions& options = arguments->options;
  Command command = program.add_command("image", "Denoise or inpaint grey images");
  command.option("IMAGE", arguments->image.path, "A grey image, or a folder of them").required();
  command.option("-o,--output", arguments->output.path, "The result; its extension picks the format")
      .required();
  command.option("--noise", options.noise, "The noise's standard deviation, in the image's own levels");
  command.option("--missing", arguments->missing.path, "A mask of the pixels to inpaint");
  command.option("--depth", arguments->depth.path, "A depth map as the guide");
  command.choice("--kind", options.kind, kDepthKinds, "What the guide's values are");
  add_depth_file_flags(command, arguments->depth_file);
  command.option("--white", options.white, "The value of white; by default from the type and the values");
  add_model_flag(command, "--model", options.model, "By default grey, or joint with a guide");
  add_method_flags(command, options.method, options.sampling);
  command.option("--uncertainty", arguments->uncertainty.path, "Write the standard deviation");
  command.option("--preview", arguments->preview.path, "Draw the input, the result and its uncertainty");
  arguments->batch.add_to(command);
  command.action([arguments] {
    const ImageArguments& given = *arguments;
    given.batch.run(
        {{&given.image, &given.depth, &given.missing}, {&given.output, &given.uncertainty, &given.preview}},
        [&](FrameFiles& frame, const RunOptions& run) { return restore_frame(given, frame, run); });
  });
}

}  // namespace mendfield::cli
