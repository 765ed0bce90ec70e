#include "cli/depth_job.h"

#include "depth/terrain/void_markers.h"
#include "io/formats.h"
#include "io/pixels.h"
#include "preview/previews.h"

namespace mendfield::cli {
namespace {

/// A network's output may be saved as a batch of one. One with an orientation turns as its photo did.
Array read_prior(const std::filesystem::path& path, const MatchedPhoto& photo, PhotoFrame frame) {
  if (!photo.assumption.empty() && io::lowercase(path.extension().string()) != ".npy" &&
      read_image_file(path).orientation != 1) {
    const ImageView pixels = photo.pixels;
    return read_photo_for(path, pixels.height, pixels.width, frame).pixels;
  }
  if (io::lowercase(path.extension().string()) != ".npy") return read_depth(path, {.bit_rotation = 0});
  const Array saved = read_array(path);
  std::vector<std::int64_t> shape = saved.shape();
  while (shape.size() > 2 && shape[0] == 1) shape.erase(shape.begin());
  Array prior(saved.type(), shape);
  std::ranges::copy(saved.bytes(), prior.bytes().begin());
  return prior;
}

void set_mask(FrameFiles& frame, const Output& output, Image<std::uint8_t> mask, const Georeference& place) {
  for (std::uint8_t& value : mask.elements()) value *= 255;
  frame.set(output, io::encode_array(frame[output], Array(mask), {}, io::place_alone(place)));
}

/// Fills frames one after another, and keeps the solver's memory.
class DepthJob {
 public:
  explicit DepthJob(const DepthArguments& arguments) : arguments_(arguments) {}

  Summary operator()(FrameFiles& frame, const RunOptions& run) {
    const Inputs in = read_inputs(frame, run);
    DepthStorage storage = arguments_.storage;
    storage.source = in.depth;
    storage.invalid = in.invalid;
    storage.kind = arguments_.options.kind;
    storage.georeference = in.place;
    io::depth_type_for(frame[arguments_.output], in.depth.type(), storage);

    prepare_completers(frame, in, run);
    const auto [result, given] = in.needs_rig ? complete_with_rig(frame, in) : complete(frame, in);
    // In a folder such a frame is one among others, but alone it is a mistake.
    require(result.summary.figure("unknown_pixels") != static_cast<double>(given.pixel_count()) ||
                is_directory(arguments_.depth.path),
            "depth has no measured pixel: every value is unknown{}",
            in.confidence.empty() ? "" : " or has a confidence of 0");
    Summary summary = result.summary;
    // The command says this once for the whole run, and names its own flag.
    std::erase_if(summary.assumptions,
                  [](const std::string& sentence) { return sentence.find("max_risk") != std::string::npos; });
    if (!in.photo.assumption.empty()) summary.assumptions.push_back(in.photo.assumption);
    set_depth_and_filled(frame, result, storage, summary);
    if (frame.has(arguments_.uncertainty)) set_uncertainty(frame, result.stddev, in);
    if (frame.has(arguments_.risk))
      frame.set(arguments_.risk, io::encode_intensities(frame[arguments_.risk], result.risk,
                                                        ElementType::float32, 1, io::place_alone(in.place)));
    if (frame.has(arguments_.rejected)) set_mask(frame, arguments_.rejected, result.rejected, in.place);
    if (frame.has(arguments_.registered))
      frame.set(arguments_.registered, io::encode_depth(frame[arguments_.registered], given, storage).bytes);
    if (arguments_.geometry.wanted()) {
      const Intrinsics camera =
          arguments_.cameras.color_camera(frame, result.depth.height(), result.depth.width());
      arguments_.geometry.write(frame, result.depth, camera,
                                {.color = in.photo.pixels,
                                 .stddev = result.stddev,
                                 .source = given,
                                 .kind = arguments_.options.kind},
                                summary);
    }
    if (frame.has(arguments_.preview)) {
      DepthOptions options = arguments_.options;
      options.invalid = in.invalid;
      if (!in.needs_rig) options.confidence = in.confidence;
      const io::Picture preview = preview::preview_depth(given, in.photo.pixels, options, result);
      frame.set(arguments_.preview, io::encode_image(frame[arguments_.preview], preview));
    }
    return summary;
  }

 private:
  struct Inputs {
    Array depth;  ///< A scan has been projected.
    bool needs_rig = false;
    MatchedPhoto photo{};
    Array confidence{};
    Array prior{};
    std::optional<Pose> pose{};
    Georeference place{};
    std::optional<std::vector<double>> invalid{};
  };

  struct Completed {
    const DepthResult& result;
    ImageView given;  ///< In the photo's view, before it was filled.
  };

  /// Each completer is made when a frame first needs it.
  struct Completers {
    std::filesystem::path region_path;
    Image<std::uint8_t> region;
    DepthOptions options;
    std::optional<DepthCompleter> plain{};
    std::optional<RigCompleter> with_rig{};
  };

  [[nodiscard]] Inputs read_inputs(const FrameFiles& frame, const RunOptions& run) const {
    const CameraFlags& cameras = arguments_.cameras;
    const auto& path = frame[arguments_.depth];
    const bool is_scan = cameras.is_scan(path);
    Inputs in{is_scan ? Array(read_points(path, arguments_.scan_columns)) : Array{},
              cameras.registers() && !is_scan};
    in.invalid = arguments_.options.invalid;
    if (!is_scan) read_map(path, in);
    if (frame.has(arguments_.confidence) && !is_scan)
      in.confidence = read_depth(frame[arguments_.confidence], {.bit_rotation = 0});
    if (frame.has(arguments_.color)) {
      const auto [height, width] = cameras.registers()
                                       ? cameras.photo_size(frame)
                                       : std::pair(in.depth.view().height, in.depth.view().width);
      in.photo = read_photo_for(frame[arguments_.color], height, width, arguments_.photo_frame,
                                arguments_.photo_file);
    }
    if (is_scan) in.depth = Array(cameras.project(frame, in.depth, in.photo.pixels, run));
    if (frame.has(arguments_.prior))
      in.prior = read_prior(frame[arguments_.prior], in.photo, arguments_.photo_frame);
    if (frame.has(arguments_.poses)) in.pose = io::Calibration(frame[arguments_.poses]).tracked_pose();
    return in;
  }

  /// A declared nodata replaces the default `invalid`.
  void read_map(const std::filesystem::path& path, Inputs& in) const {
    const bool is_terrain = arguments_.options.kind == DepthKind::height;
    if (!in.needs_rig) in.place = read_georeference(path);
    if (!in.invalid && in.place.nodata)
      in.invalid.emplace(std::isnan(*in.place.nodata) ? 0 : 1, *in.place.nodata);
    ReadOptions reading = arguments_.depth_file;
    reading.invalid = in.invalid || !is_terrain ? in.invalid : std::vector<double>{};
    in.depth = read_depth(path, reading);
    if (is_terrain && !in.invalid) in.invalid = depth::terrain::void_markers(in.depth);
  }

  void prepare_completers(const FrameFiles& frame, const Inputs& in, const RunOptions& run) {
    const auto& path = frame[arguments_.region];
    if (completers_ && completers_->options.invalid != in.invalid) completers_.reset();
    if (completers_ && completers_->region_path == path) return;
    Image<std::uint8_t> region = path.empty() ? Image<std::uint8_t>{} : read_mask(path);
    if (completers_ && region.height() == completers_->region.height() &&
        region.width() == completers_->region.width()) {
      // The completers view these pixels, and keep their past.
      std::ranges::copy(region.elements(), completers_->region.elements().begin());
      completers_->region_path = path;
      return;
    }
    completers_ = std::make_shared<Completers>(Completers{path, std::move(region), arguments_.options});
    completers_->options.region = completers_->region;
    completers_->options.invalid = in.invalid;
    completers_->options.run = run;
  }

  Completed complete(const FrameFiles& frame, const Inputs& in) {
    std::optional<DepthCompleter>& completer = completers_->plain;
    if (!completer) completer.emplace(completers_->options, video_options(frame, in));
    return {completer->complete(in.depth, in.photo.pixels, in.confidence, in.prior, in.pose), in.depth};
  }

  Completed complete_with_rig(const FrameFiles& frame, const Inputs& in) {
    const Rig rig = arguments_.cameras.rig(frame, in.depth, in.photo.pixels);
    std::optional<RigCompleter>& completer = completers_->with_rig;
    if (!completer) completer.emplace(rig, completers_->options, arguments_.batch.sequential);
    completer->set_rig(rig);
    const DepthResult& result =
        completer->complete(in.depth, in.photo.pixels, in.confidence, in.prior, in.pose);
    return {result, completer->registered()};
  }

  [[nodiscard]] VideoOptions video_options(const FrameFiles& frame, const Inputs& in) const {
    VideoOptions video{.temporal = arguments_.batch.sequential};
    if (!frame.has(arguments_.poses)) return video;
    const CameraFlags& cameras = arguments_.cameras;
    const ImageView taken = in.photo.pixels.empty() ? in.depth : in.photo.pixels;
    video.intrinsics = cameras.color_camera(frame, taken.height, taken.width);
    video.scale = cameras.depth_scale().value_or(cameras.is_scan(frame[arguments_.depth]) ? 1 : video.scale);
    return video;
  }

  /// The mask marks only the estimates that the file holds.
  void set_depth_and_filled(FrameFiles& frame, const DepthResult& result, const DepthStorage& storage,
                            Summary& summary) const {
    io::EncodedDepth encoded = io::encode_depth(frame[arguments_.output], result.depth, storage);
    frame.set(arguments_.output, std::move(encoded.bytes));
    if (!encoded.out_of_range.empty()) {
      summary.figures.push_back({"out_of_range_pixels", static_cast<double>(encoded.out_of_range.size())});
      summary.assumptions.emplace_back(
          "Some estimates do not fit the output's type and are stored as unknown; floats would hold them.");
    }
    if (!frame.has(arguments_.filled)) return;
    Image<std::uint8_t> filled = result.filled;
    for (const std::int64_t pixel : encoded.out_of_range) filled.elements()[pixel] = 0;
    set_mask(frame, arguments_.filled, std::move(filled), storage.georeference);
  }

  /// In the result's unit: as floats if the format has them, and otherwise rounded like the result.
  void set_uncertainty(FrameFiles& frame, const Image<float>& stddev, const Inputs& in) const {
    const auto& path = frame[arguments_.uncertainty];
    const bool floats = io::format_of(path).holds(ElementType::float32);
    DepthStorage storage{.scale = arguments_.storage.scale,
                         .type = floats ? ElementType::float32 : ElementType::uint16,
                         .invalid = std::vector<double>{},
                         .georeference = in.place};
    storage.georeference.value_offset = 0;
    storage.georeference.nodata = floats && in.place.nodata ? std::optional<double>(NAN) : std::nullopt;
    io::depth_type_for(path, in.depth.type(), storage);
    storage.scale = storage.scale.value_or(1);
    Image<float> capped = stddev;
    for (float& value : capped.elements())
      value = floats ? value : std::min<float>(value, 65535 / *storage.scale);
    frame.set(arguments_.uncertainty, io::encode_depth(path, capped, storage).bytes);
  }

  const DepthArguments& arguments_;
  /// Shared only because std::function copies; copies are made while it is null.
  std::shared_ptr<Completers> completers_;
};

}  // namespace

FrameJob depth_job(const DepthArguments& arguments) { return DepthJob(arguments); }

}  // namespace mendfield::cli
