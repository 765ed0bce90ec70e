#include "cli/depth_job.h"

#include "depth/depth_map.h"
#include "io/formats.h"
#include "io/pixels.h"
#include "preview/previews.h"

namespace mendfield::cli {
namespace {

/// A network's output may be saved as a batch of one.
Array read_prior(const std::filesystem::path& path) {
  if (io::lowercase(path.extension().string()) != ".npy") return read_depth(path);
  const Array saved = read_array(path);
  std::vector<std::int64_t> shape = saved.shape();
  while (shape.size() > 2 && shape[0] == 1) shape.erase(shape.begin());
  Array prior(saved.type(), shape);
  std::ranges::copy(saved.bytes(), prior.bytes().begin());
  return prior;
}

/// Fills frames one after another, and keeps the solver's memory.
class DepthJob {
 public:
  explicit DepthJob(const DepthArguments& arguments) : arguments_(arguments) {}

  Summary operator()(FrameFiles& frame, const RunOptions& run) {
    const auto [stored, depth, photo, confidence] = read_measurements(frame, run);
    DepthStorage storage = arguments_.storage;
    storage.source = stored;
    storage.invalid = arguments_.options.invalid;
    io::depth_type_for(frame[arguments_.output], stored.type(), storage);
    const ImageView given = depth.empty() ? stored.view() : depth.view();

    const Array prior = frame.has(arguments_.prior) ? read_prior(frame[arguments_.prior]) : Array{};
    const auto pose =
        frame.has(arguments_.poses) ? std::optional(read_pose(frame[arguments_.poses])) : std::nullopt;

    const DepthResult& result = completer_for(frame, run, photo.pixels.empty() ? given : photo.pixels.view())
                                    .complete(given, photo.pixels, confidence, prior, pose);
    Summary summary = result.summary;
    if (!photo.assumption.empty()) summary.assumptions.push_back(photo.assumption);
    frame.set(arguments_.output, io::encode_depth(frame[arguments_.output], result.depth, storage).bytes);
    if (frame.has(arguments_.uncertainty)) set_uncertainty(frame, result.stddev, stored.type());
    if (frame.has(arguments_.rejected)) {
      Image<std::uint8_t> mask = result.rejected;
      for (std::uint8_t& value : mask.elements()) value *= 255;
      frame.set(arguments_.rejected, io::encode_image(frame[arguments_.rejected], mask));
    }
    if (frame.has(arguments_.registered))
      frame.set(arguments_.registered, io::encode_depth(frame[arguments_.registered], depth, storage).bytes);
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

  [[nodiscard]] Measurements read_measurements(const FrameFiles& frame, const RunOptions& run) const {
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

  /// `image` is what the camera took.
  DepthCompleter& completer_for(const FrameFiles& frame, const RunOptions& run, const ImageView& image) {
    const auto& path = frame[arguments_.region];
    if (solver_ && solver_->region_path == path) return solver_->completer;
    Image<std::uint8_t> region = path.empty() ? Image<std::uint8_t>{} : read_mask(path);
    if (solver_ && region.height() == solver_->region.height() && region.width() == solver_->region.width()) {
      // The completer views these pixels, and keeps its past.
      std::ranges::copy(region.elements(), solver_->region.elements().begin());
      solver_->region_path = path;
      return solver_->completer;
    }
    DepthOptions options = arguments_.options;
    options.region = region;
    options.run = run;
    VideoOptions video{.temporal = arguments_.batch.sequential};
    if (frame.has(arguments_.poses)) {
      video.intrinsics = arguments_.cameras.color_camera(frame, image.height, image.width);
      video.scale = arguments_.cameras.depth_scale().value_or(
          arguments_.cameras.is_scan(frame[arguments_.depth]) ? 1 : video.scale);
    }
    solver_ = std::make_shared<Solver>(Solver{path, std::move(region), DepthCompleter(options, video)});
    return solver_->completer;
  }

  /// In the result's unit: as floats if the format has them, and otherwise rounded like the result.
  void set_uncertainty(FrameFiles& frame, const Image<float>& stddev, ElementType depth_type) const {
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
    frame.set(arguments_.uncertainty, io::encode_depth(path, capped, storage).bytes);
  }

  const DepthArguments& arguments_;
  std::shared_ptr<Solver>
      solver_;  // Shared only because std::function copies; copies are made while it is null.
};

}  // namespace

FrameJob depth_job(const DepthArguments& arguments) { return DepthJob(arguments); }

}  // namespace mendfield::cli
