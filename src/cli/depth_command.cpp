#include "cli/batch.h"
#include "cli/camera_flags.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/geometry_flags.h"
#include "cli/shared_flags.h"
#include "depth/depth_map.h"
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
  Output registered;
  Output rejected{".png"};
  DepthOptions options;
  DepthStorage storage;
  ReadOptions depth_file;
  ReadOptions photo_file;
  PhotoFrame photo_frame = PhotoFrame::automatic;
  CameraFlags cameras;
  GeometryFlags geometry;
  BatchFlags batch;
};

/// Fills frames one after another, and keeps the solver's memory for as long as the region stays the same.
class DepthJob {
 public:
  explicit DepthJob(const DepthArguments& arguments) : arguments_(arguments) {}

  Summary operator()(Frame& frame, const RunOptions& run) {
    const auto [stored, depth, photo, confidence] = read_measurements(frame, run);
    DepthStorage storage = arguments_.storage;
    storage.source = stored;
    storage.invalid = arguments_.options.invalid;
    io::depth_type_for(frame[arguments_.output], stored.type(), storage);
    const ImageView given = depth.empty() ? stored.view() : depth.view();

    const DepthResult& result = completer_for(frame, run).complete(given, photo.pixels, confidence);
    Summary summary = result.summary;
    if (!photo.assumption.empty()) summary.assumptions.push_back(photo.assumption);
    frame.set(arguments_.output, io::encode_depth(frame[arguments_.output], result.depth, storage));
    if (frame.has(arguments_.uncertainty)) set_uncertainty(frame, result.stddev, stored.type());
    if (frame.has(arguments_.rejected)) {
      Image<std::uint8_t> mask = result.rejected;
      for (std::uint8_t& value : mask.elements()) value *= 255;
      frame.set(arguments_.rejected, io::encode_image(frame[arguments_.rejected], mask));
    }
    if (frame.has(arguments_.registered))
      frame.set(arguments_.registered, io::encode_depth(frame[arguments_.registered], depth, storage));
    if (arguments_.geometry.wanted()) {
      const Intrinsics camera =
          arguments_.cameras.color_camera(frame, result.depth.height(), result.depth.width());
      arguments_.geometry.write(
          frame, result.depth, camera,
          {.color = photo.pixels, .stddev = result.stddev, .source = given, .kind = arguments_.options.kind},
          summary);
    }
    if (frame.has(arguments_.preview)) {
      DepthOptions options = arguments_.options;
      options.confidence = confidence;
      const io::Picture preview = preview::preview_depth(given, photo.pixels, options, result);
      frame.set(arguments_.preview, io::encode_image(frame[arguments_.preview], preview));
    }
    return summary;
  }

 private:
  struct Measurements {
    Array stored;
    Image<float> registered{};  ///< Empty if `stored` is in the photo's view already.
    MatchedPhoto photo{};
    Array confidence{};
  };

  struct Solver {
    std::filesystem::path region_path;
    Image<std::uint8_t> region;
    DepthCompleter completer;
  };

  [[nodiscard]] Measurements read_measurements(const Frame& frame, const RunOptions& run) const {
    const CameraFlags& cameras = arguments_.cameras;
    const auto& path = frame[arguments_.depth];
    const bool is_scan = cameras.is_scan(path);
    Measurements in{is_scan ? Array(read_points(path)) : read_depth(path, arguments_.depth_file)};
    if (frame.has(arguments_.confidence)) in.confidence = read_depth(frame[arguments_.confidence]);
    if (frame.has(arguments_.color)) {
      const auto [height, width] = cameras.registers()
                                       ? cameras.photo_size(frame)
                                       : std::pair(in.stored.view().height, in.stored.view().width);
      in.photo = read_photo_for(frame[arguments_.color], height, width, arguments_.photo_frame,
                                arguments_.photo_file);
    }
    if (!cameras.registers()) return in;
    in.registered = is_scan ? cameras.project(frame, in.stored, in.photo.pixels, run)
                            : cameras.register_map(frame, known_depths(in), in.photo.pixels, run);
    if (is_scan) in.stored = Array(in.registered);
    in.confidence = {};
    return in;
  }

  /// The map before it is registered, with NaN where `--invalid` or a confidence of 0 says unknown.
  [[nodiscard]] Image<float> known_depths(const Measurements& in) const {
    depth::DepthMap map;
    map.read("depth", in.stored, arguments_.options.invalid);
    if (in.confidence.empty()) return std::move(map.values);
    require_plane_like("confidence", in.confidence, "depth", map.values.height(), map.values.width());
    std::ranges::transform(map.values.elements(), read_channel<float>(in.confidence).elements(),
                           map.values.elements().begin(),
                           [](float value, float confidence) { return confidence > 0 ? value : NAN; });
    return std::move(map.values);
  }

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
  CameraFlags& cameras = arguments.cameras;
  GeometryFlags& geometry = arguments.geometry;
  cameras.check(geometry.wanted());
  geometry.check();
  if (cameras.registers() && arguments.options.kind != DepthKind::depth)
    throw UsageError("only depth can be registered, and --kind is disparity");
  if (!cameras.registers() && !arguments.registered.path.empty())
    throw UsageError("--registered requires --calibration or --pose");
  if (!arguments.options.repair && !arguments.rejected.path.empty())
    throw UsageError("--rejected requires --repair");
  if (cameras.registers()) arguments.depth.others = {".bin", ".ply"};
  find_photos(arguments);
  arguments.depth_file.invalid = arguments.options.invalid;
  arguments.options.uncertainty =
      !arguments.uncertainty.path.empty() || !arguments.preview.path.empty() || geometry.wanted();
  arguments.batch.run(
      {{&arguments.depth, &arguments.color, &arguments.confidence, &arguments.region, &cameras.calibration},
       {&arguments.output, &arguments.uncertainty, &arguments.preview, &arguments.registered,
        &arguments.rejected, &geometry.cloud, &geometry.mesh}},
      DepthJob(arguments));
}

void add_measurement_flags(Command& command, DepthArguments& arguments) {
  DepthOptions& options = arguments.options;
  command.section("Measurements");
  command.choice("--kind", options.kind, kDepthKinds, "What the values are, in any unit");
  command.option("--noise", options.noise, "Their standard deviation; by default they are kept exactly");
  command.flag("--repair", options.repair, "Find wrong measurements and replace them");
  command.flag("--same-view", options.same_view, "The photo shows the same view, whatever its aspect ratio");
  command.choice<Footprint>(
      "--footprint", options.footprint,
      {{"area", Footprint::area}, {"point", Footprint::point}, {"bicubic", Footprint::bicubic}},
      "How a coarse pixel saw the scene");
  add_values_flag(command, "--invalid", options.invalid,
                  "Values that mean unknown, in place of 0, negatives, and 65535 in uint16");
  command.option("--confidence", arguments.confidence.path,
                 "Like the depth map; 0 is unknown, and lower is noisier or likelier wrong");
  add_photo_frame_flag(command, arguments.photo_frame);
  add_depth_file_flags(command, arguments.depth_file);
  add_photo_file_flags(command, arguments.photo_file);
  command.section("Filling");
  command.option("--region", arguments.region.path,
                 "A mask of the result's size; only its pixels are filled");
  command.option("--max-hole", options.max_hole, "Holes of more pixels stay unknown");
  command.option("--max-distance", options.max_distance, "Pixels farther from any measurement stay unknown");
  command.choice("--edges", options.edges, Choices<Edges>{{"sharp", Edges::sharp}, {"soft", Edges::soft}},
                 "Every pixel on a surface, or the least squared error; by default the model's own");
  add_model_flag(command, "--model", options.model, "By default pyramid");
  add_method_flags(command, options.method, options.sampling);
}

void add_output_flags(Command& command, DepthArguments& arguments) {
  Choices<ElementType> types;
  for (const std::string_view name : io::kElementNames)
    types.emplace_back(name, static_cast<ElementType>(types.size()));
  command.section("Outputs");
  command.option("--uncertainty", arguments.uncertainty.path,
                 "Write the standard deviation, in the result's unit");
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
  add_output_flags(command, *arguments);
  arguments->cameras.add_to(command);
  arguments->geometry.add_to(command);
  arguments->batch.add_to(command);
  command.action([arguments] { run_depth(*arguments); });
}

}  // namespace mendfield::cli
