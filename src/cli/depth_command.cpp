#include "cli/commands.h"
#include "cli/console.h"
#include "cli/depth_job.h"
#include "cli/shared_flags.h"
#include "io/cloud.h"
#include "io/pixels.h"

namespace mendfield::cli {
namespace {

/// A data set that keeps its photos beside its depth maps, as TUM's does, needs no --color.
void find_photos(DepthArguments& arguments) {
  const auto& folder = arguments.depth.path;
  if (!arguments.color.path.empty() || !is_directory(folder) ||
      !dataset::photos_beside(dataset::Dataset(folder, dataset::kDepthRole)))
    return;
  arguments.color.path = folder;
  if (!arguments.batch.running.quiet) print_note(fmt::format("Using the photos in {}.", folder.string()));
}

void note_risky_pixels(const Summary& totals) {
  const double risky = totals.figure("risky_pixels").value_or(0);
  if (risky == 0) return;
  print_note(fmt::format(
      "{:.0f} pixels stay unknown, since their estimates may well be wrong; --max-risk 1 fills them.",
      risky));
}

void run_depth(DepthArguments& arguments) {
  CameraFlags& cameras = arguments.cameras;
  GeometryFlags& geometry = arguments.geometry;
  cameras.check(geometry.wanted(), !arguments.poses.path.empty());
  geometry.check();
  if (cameras.registers() && arguments.options.kind != DepthKind::depth)
    throw UsageError("only depth can be registered, so --kind must be depth");
  if (arguments.options.kind == DepthKind::height && !arguments.risk.path.empty())
    throw UsageError("heights have no --risk, since they have no zero; use --uncertainty");
  if (!cameras.registers() && !arguments.registered.path.empty())
    throw UsageError("--registered requires --calibration or --pose");
  if (arguments.batch.sequential && !is_directory(arguments.depth.path))
    throw UsageError("--temporal needs a folder of frames");
  if (cameras.registers()) arguments.depth.others = {io::kScanExtensions.begin(), io::kScanExtensions.end()};
  find_photos(arguments);
  arguments.options.uncertainty = !arguments.uncertainty.path.empty() || !arguments.risk.path.empty() ||
                                  !arguments.preview.path.empty() || geometry.wanted();
  arguments.batch.run(
      {{&arguments.depth, &arguments.color, &arguments.confidence, &arguments.region, &arguments.prior,
        &arguments.poses, &cameras.calibration},
       {&arguments.output, &arguments.uncertainty, &arguments.risk, &arguments.preview, &arguments.registered,
        &arguments.rejected, &arguments.filled, &geometry.cloud, &geometry.mesh}},
      depth_job(arguments), note_risky_pixels);
}

void add_measurement_flags(Command& command, DepthArguments& arguments) {
  DepthOptions& options = arguments.options;
  command.section("Measurements");
  Choices<DepthKind> kinds = kDepthKinds;
  kinds.emplace_back("height", DepthKind::height);
  command.choice("--kind", options.kind, kinds, "What the values are, in any unit; height is for terrain");
  command.option("--noise", options.noise, "Their standard deviation; by default they are kept exactly");
  command.flag("--repair", options.repair, "Find wrong measurements and replace them");
  command.flag("--same-view", options.same_view, "The photo shows the same view, whatever its aspect ratio");
  command.choice<Footprint>(
      "--footprint", options.footprint,
      {{"area", Footprint::area}, {"point", Footprint::point}, {"bicubic", Footprint::bicubic}},
      "How a coarse pixel saw the scene");
  add_values_flag(
      command, "--invalid", options.invalid,
      "Values that mean unknown, in place of a GeoTIFF's nodata, or of 0, negatives, and 65535 in uint16");
  command.option("--confidence", arguments.confidence.path,
                 "Like the depth map; 0 is unknown, and lower is noisier or likelier wrong");
  add_photo_frame_flag(command, arguments.photo_frame);
  add_depth_file_flags(command, arguments.depth_file);
  command.option("--scan-columns", arguments.scan_columns,
                 "Values for each point of a .bin, if they leave doubt");
  add_photo_file_flags(command, arguments.photo_file);
  command.section("Filling");
  command.option("--max-risk", options.max_risk,
                 "Estimates that are likelier to be over 10% off stay unknown; 1 fills every pixel");
  command.option("--region", arguments.region.path,
                 "A mask of the result's size; only its pixels are filled");
  command.option("--max-hole", options.max_hole, "Holes of more pixels stay unknown");
  command.option("--max-distance", options.max_distance, "Pixels farther from any measurement stay unknown");
  command.choice("--edges", options.edges, Choices<Edges>{{"sharp", Edges::sharp}, {"soft", Edges::soft}},
                 "Every pixel on a surface, or the least squared error; by default the model's own");
  add_model_flag(command, "--model", options.model,
                 "By default cascade; pyramid is faster, and gated trusts every measurement");
  add_method_flags(command, options.method, options.sampling);
}

void add_guide_flags(Command& command, DepthArguments& arguments) {
  command.section("Video and priors");
  const Option temporal = command.flag("--temporal", arguments.batch.sequential,
                                       "Steady each frame of a folder with those before it");
  command
      .option("--poses", arguments.poses.path,
              "A folder with each frame's pose, from the camera to the world")
      .needs(temporal);
  const Option prior = command.option("--prior", arguments.prior.path,
                                      "A monocular network's guess, of any size, scale and shift");
  command.choice("--prior-kind", arguments.options.prior_kind, kDepthKinds, "What the guess is affine in")
      .needs(prior);
}

void add_output_flags(Command& command, DepthArguments& arguments) {
  Choices<ElementType> types;
  for (const std::string_view name : io::kElementNames)
    types.emplace_back(name, static_cast<ElementType>(types.size()));
  command.section("Outputs");
  command.option("--uncertainty", arguments.uncertainty.path,
                 "Write the standard deviation, in the result's unit");
  command.option("--risk", arguments.risk.path,
                 "Write each estimate's chance of being over 10% off; in whole numbers, white is 1");
  command.option("--filled", arguments.filled.path, "Write a mask of the pixels that are estimates");
  command.option("--rejected", arguments.rejected.path,
                 "Write a mask of the measurements that were replaced");
  command.option("--preview", arguments.preview.path, "Draw the input, the result and its uncertainty");
  command.option("--scale", arguments.storage.scale,
                 "Multiply the values; floats need it to become whole numbers");
  command.choice("--type", arguments.storage.type, types, "By default the input's, if the format has it");
  command.option("--registered", arguments.registered.path, "Write the registered map before it is filled");
}

}  // namespace

void add_depth_command(Command& program) {
  const auto arguments = std::make_shared<DepthArguments>();
  Command command = program.add_command("depth", "Fill, upsample or denoise depth maps");
  command.option("DEPTH", arguments->depth.path, "A depth map or a LiDAR scan, or a folder of them")
      .required();
  command.option("--color", arguments->color.path, "The photo; if larger, the result has its size");
  command.option("-o,--output", arguments->output.path, "The result; its extension picks the format")
      .required();
  add_measurement_flags(command, *arguments);
  add_guide_flags(command, *arguments);
  add_output_flags(command, *arguments);
  arguments->cameras.add_to(command);
  arguments->geometry.add_to(command);
  arguments->batch.add_to(command);
  command.action([arguments] { run_depth(*arguments); });
}

}  // namespace mendfield::cli
