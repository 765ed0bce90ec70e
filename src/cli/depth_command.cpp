#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/shared_flags.h"
#include "io/cloud.h"
#include "io/formats.h"
#include "io/pixels.h"
#include "preview/previews.h"

namespace mendfield::cli {
namespace {

struct DepthArguments {
  Input depth{dataset::kDepthRole};
  Input color{dataset::kPhotoRole};
  Input confidence{dataset::kConfidenceRole};
  Input region{dataset::kMaskRole};
  Output output;
  Output uncertainty;
  Output preview{".png"};
  Output cloud{".ply"};
  DepthOptions options;
  DepthStorage storage;
  ReadOptions depth_file;
  ReadOptions photo_file;
  CloudOptions cloud_options;
  PhotoFrame photo_frame = PhotoFrame::automatic;
  std::string intrinsics_source;
  Intrinsics intrinsics;
  BatchFlags batch;
};

/// A file or, if there is none of that name, the numbers themselves. A size from the flag wins.
void load_intrinsics(DepthArguments& arguments) {
  const std::string& source = arguments.intrinsics_source;
  const bool numbers = !std::filesystem::exists(source) && source.find_first_of(", ") != std::string::npos &&
                       source.find('/') == std::string::npos;
  const Intrinsics stated = std::exchange(
      arguments.intrinsics,
      numbers ? naming_file(source, [&] { return parse_intrinsics(source); }) : read_intrinsics(source));
  if (stated.width == 0 && stated.height == 0) return;
  arguments.intrinsics.width = stated.width;
  arguments.intrinsics.height = stated.height;
}

/// Fills frames one after another, and keeps the solver's memory for as long as the region stays the same.
class DepthJob {
 public:
  explicit DepthJob(const DepthArguments& arguments) : arguments_(arguments) {}

  Summary operator()(Frame& frame, const RunOptions& run) {
    const Array depth = read_depth(frame[arguments_.depth], arguments_.depth_file);
    DepthStorage storage = arguments_.storage;
    storage.source = depth;
    storage.invalid = arguments_.options.invalid;
    io::depth_type_for(frame[arguments_.output], depth.type(), storage);
    const MatchedPhoto photo =
        frame.has(arguments_.color)
            ? read_photo_for(frame[arguments_.color], storage.source.height, storage.source.width,
                             arguments_.photo_frame, arguments_.photo_file)
            : MatchedPhoto{};
    const Array confidence =
        frame.has(arguments_.confidence) ? read_depth(frame[arguments_.confidence]) : Array{};

    const DepthResult& result = completer_for(frame, run).complete(depth, photo.pixels, confidence);
    Summary summary = result.summary;
    if (!photo.assumption.empty()) summary.assumptions.push_back(photo.assumption);
    frame.set(arguments_.output, io::encode_depth(frame[arguments_.output], result.depth, storage));
    if (frame.has(arguments_.uncertainty)) set_uncertainty(frame, result.stddev, depth.type());
    if (frame.has(arguments_.cloud)) set_cloud(frame, depth, photo.pixels, result, summary);
    if (frame.has(arguments_.preview)) {
      DepthOptions options = arguments_.options;
      options.confidence = confidence;
      const io::Picture preview = preview::preview_depth(depth, photo.pixels, options, result);
      frame.set(arguments_.preview, io::encode_image(frame[arguments_.preview], preview));
    }
    return summary;
  }

 private:
  struct Solver {
    std::filesystem::path region_path;
    Image<std::uint8_t> region;
    DepthCompleter completer;
  };

  DepthCompleter& completer_for(const Frame& frame, const RunOptions& run) {
    const auto& path = frame[arguments_.region];
    if (!solver_ || solver_->region_path != path) {
      Image<std::uint8_t> region = path.empty() ? Image<std::uint8_t>{} : read_mask(path);
      DepthOptions options = arguments_.options;
      options.region = region;
      options.run = run;
      solver_ = std::make_shared<Solver>(Solver{path, std::move(region), DepthCompleter(options)});
    }
    return solver_->completer;
  }

  /// In the result's unit: as floats if the format has them, and otherwise rounded like the result.
  void set_uncertainty(Frame& frame, const Image<float>& stddev, ElementType depth_type) const {
    const auto& path = frame[arguments_.uncertainty];
    const bool floats = io::format_of(path).holds(ElementType::float32);
    DepthStorage storage{.scale = arguments_.storage.scale,
                         .type = floats ? ElementType::float32 : ElementType::uint16,
                         .invalid = std::vector<double>{}};
    io::depth_type_for(path, depth_type, storage);
    storage.scale = storage.scale.value_or(1);
    Image<float> capped = stddev;
    for (float& value : capped.elements())
      value = floats ? value : std::min<float>(value, 65535 / *storage.scale);
    frame.set(arguments_.uncertainty, io::encode_depth(path, capped, storage));
  }

  void set_cloud(Frame& frame, const ImageView& depth, const ImageView& color, const DepthResult& result,
                 Summary& summary) const {
    CloudOptions options = arguments_.cloud_options;
    options.color = color;
    options.stddev = result.stddev;
    options.source = depth;
    options.kind = arguments_.options.kind;
    auto [bytes, cloud] = io::encode_cloud(result.depth, arguments_.intrinsics, options);
    frame.set(arguments_.cloud, std::move(bytes));
    summary.figures.push_back({"cloud_points", static_cast<double>(cloud.points)});
    summary.assumptions.push_back(fmt::format("The intrinsics refer to an image of {}x{} pixels.",
                                              cloud.intrinsics.width, cloud.intrinsics.height));
  }

  const DepthArguments& arguments_;
  std::shared_ptr<Solver>
      solver_;  // Shared only because std::function copies; copies are made while it is null.
};

/// A data set that keeps its photos beside its depth maps, as TUM's does, needs no --color.
void find_photos(DepthArguments& arguments) {
  const auto& folder = arguments.depth.path;
  if (!arguments.color.path.empty() || !is_directory(folder) ||
      !dataset::photos_beside(dataset::Dataset(folder, dataset::kDepthRole)))
    return;
  arguments.color.path = folder;
  if (!arguments.batch.running.quiet) print_note(fmt::format("Using the photos in {}.", folder.string()));
}

void run_depth(DepthArguments& arguments) {
  if (!arguments.cloud.path.empty()) load_intrinsics(arguments);
  find_photos(arguments);
  arguments.depth_file.invalid = arguments.options.invalid;
  arguments.options.uncertainty =
      !arguments.uncertainty.path.empty() || !arguments.preview.path.empty() || !arguments.cloud.path.empty();
  arguments.batch.run({{&arguments.depth, &arguments.color, &arguments.confidence, &arguments.region},
                       {&arguments.output, &arguments.uncertainty, &arguments.preview, &arguments.cloud}},
                      DepthJob(arguments));
}

void add_measurement_flags(Command& command, DepthArguments& arguments) {
  DepthOptions& options = arguments.options;
  command.section("Measurements");
  command.choice("--kind", options.kind, kDepthKinds, "What the values are, in any unit");
  command.option("--noise", options.noise, "Their standard deviation; by default they are kept exactly");
  command.choice<Footprint>(
      "--footprint", options.footprint,
      {{"area", Footprint::area}, {"point", Footprint::point}, {"bicubic", Footprint::bicubic}},
      "How a coarse pixel saw the scene");
  add_values_flag(command, "--invalid", options.invalid,
                  "Values that mean unknown, in place of 0, negatives, and 65535 in uint16");
  command.option("--confidence", arguments.confidence.path,
                 "Like the depth map; 0 is unknown, and lower is noisier");
  add_photo_frame_flag(command, arguments.photo_frame);
  add_depth_file_flags(command, arguments.depth_file);
  add_photo_file_flags(command, arguments.photo_file);
  command.section("Filling");
  command.option("--region", arguments.region.path,
                 "A mask of the result's size; only its pixels are filled");
  command.option("--max-hole", options.max_hole, "Holes of more pixels stay unknown");
  add_model_flag(command, "--model", options.model, "By default gated");
  add_method_flags(command, options.method, options.sampling);
}

void add_output_flags(Command& command, DepthArguments& arguments) {
  Choices<ElementType> types;
  for (const std::string_view name : io::kElementNames)
    types.emplace_back(name, static_cast<ElementType>(types.size()));
  command.section("Outputs");
  command.option("--uncertainty", arguments.uncertainty.path,
                 "Write the standard deviation, in the result's unit");
  command.option("--preview", arguments.preview.path, "Draw the input, the result and its uncertainty");
  command.option("--scale", arguments.storage.scale,
                 "Multiply the values; floats need it to become whole numbers");
  command.choice("--type", arguments.storage.type, types, "By default the input's, if the format has it");

  CloudOptions& options = arguments.cloud_options;
  command.section("Point cloud");
  Option cloud =
      command.option("--cloud", arguments.cloud.path, "Write points with colour and uncertainty as PLY");
  cloud.needs(
      command.option("--intrinsics", arguments.intrinsics_source, "A file, or fx,fy,cx,cy").needs(cloud));
  add_size_flag(command, "--intrinsics-size", arguments.intrinsics.height, arguments.intrinsics.width,
                "The image that they refer to; by default the depth map or the photo")
      .needs(cloud);
  command.option("--max-stddev", options.max_stddev, "Drop more doubtful points; in the input's unit")
      .needs(cloud);
  command.option("--cloud-scale", options.scale, "Multiply lengths; 0.001 turns mm into m").needs(cloud);
  command.option("--baseline", options.baseline, "For disparity: z = fx baseline / disparity").needs(cloud);
}

}  // namespace

void add_depth_command(Command& program) {
  const auto arguments = std::make_shared<DepthArguments>();
  Command command = program.add_command("depth", "Fill, upsample or denoise depth maps");
  command.option("DEPTH", arguments->depth.path, "A depth map, or a folder of them").required();
  command.option("--color", arguments->color.path,
                 "The registered photo; if larger, the result has its size");
  command.option("-o,--output", arguments->output.path, "The result; its extension picks the format")
      .required();
  add_measurement_flags(command, *arguments);
  add_output_flags(command, *arguments);
  arguments->batch.add_to(command);
  command.action([arguments] { run_depth(*arguments); });
}

}  // namespace mendfield::cli
