#include "cli/commands.h"
#include "cli/run_flags.h"
#include "cli/shared_flags.h"
#include "io/formats.h"
#include "preview/previews.h"

namespace mendfield::cli {
namespace {

struct SampleArguments {
  std::optional<Model> model;
  std::filesystem::path output;
  int height = 128;
  int width = 128;
  SampleOptions options;
  RunFlags running;
};

/// The model's channels side by side in each pixel.
Image<float> values_of(const FieldSample& sample) {
  if (sample.depth.empty()) return sample.intensity;
  if (sample.intensity.empty()) return sample.depth;
  Image<float> both(sample.depth.height(), sample.depth.width(), 2);
  for (std::size_t i = 0; i < sample.depth.elements().size(); ++i) {
    both.elements()[2 * i] = sample.intensity.elements()[i];
    both.elements()[2 * i + 1] = sample.depth.elements()[i];
  }
  return both;
}

void run_sample(SampleArguments& arguments) {
  const bool as_values = io::format_of(arguments.output).holds(ElementType::float32);
  require_writable(arguments.output);
  arguments.running.run([&](const RunOptions& run) {
    arguments.options.run = run;
    const FieldSample sample =
        sample_field(*arguments.model, arguments.height, arguments.width, arguments.options);
    as_values ? write_image(arguments.output, values_of(sample))
              : write_image(arguments.output, preview::preview_sample(sample));
    return sample.summary;
  });
}

}  // namespace

void add_sample_command(Command& program) {
  const auto arguments = std::make_shared<SampleArguments>();
  Command command = program.add_command("sample", "Draw an image from a Field of Experts");
  add_model_flag(command, "MODEL", arguments->model, "Such as joint or grey").required();
  command.option("-o,--output", arguments->output, "A picture (.png), or the values (.npy, .tif)").required();
  add_size_flag(command, "--size", arguments->height, arguments->width, "Of the sample");
  command.option("--sweeps", arguments->options.sweeps, "Gibbs sweeps");
  arguments->running.add_to(command);
  command.action([arguments] { run_sample(*arguments); });
}

}  // namespace mendfield::cli
