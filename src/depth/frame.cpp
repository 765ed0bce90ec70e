#include "depth/frame.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/elements.h"
#include "depth/kernels/kernels.h"
#include "depth/terrain/void_markers.h"

namespace mendfield::depth {
namespace {

Offset size_of(const Photo& photo) { return {photo.height(), photo.width()}; }

Offset choose_size(Offset measured, const Photo& photo, const DepthOptions& options, Job& job) {
  if (!photo.given()) {
    if (options.kind != DepthKind::height)
      job.assume("There is no photo, so the depth map alone guides the result.");
    return measured;
  }
  const Offset seen = size_of(photo);
  if (!options.same_view) require_registered("depth", measured, photo);
  job.assume("The photo is registered to the depth map, and its white is {}.", photo.white());
  if (seen == measured) return measured;
  if (seen.y < measured.y || seen.x < measured.x) {
    job.assume("The photo is smaller than the depth map, and was enlarged.");
    return measured;
  }
  constexpr std::array<std::string_view, 3> kNames = {"an area", "a point", "a bicubic"};
  job.assume("Depth is upsampled by {:.4g}, with {} footprint.", static_cast<double>(seen.x) / measured.x,
             kNames.at(static_cast<std::size_t>(options.footprint)));
  return seen;
}

/// Returns the largest.
float read_confidence(const ImageView& confidence, Offset size, Image<float>& values) {
  require(confidence.memory == Device::cpu,
          "confidence has no CUDA path for arrays in GPU memory; pass a host array");
  require_plane_like("confidence", confidence, "depth", size.y, size.x);
  values.assign(size.y, size.x);
  float largest = 0;
  for (int y = 0; y < size.y; ++y) {
    read_row(confidence, y, 0, values.row(y));
    for (int x = 0; x < size.x; ++x) {
      const float value = values(y, x);
      require(value >= 0 && std::isfinite(value),
              "confidence is {} at row {}, column {}, and must be finite and 0 or more", value, y, x);
      largest = std::max(largest, value);
    }
  }
  return largest;
}

/// ROS marks with +inf where nothing is in range. Point clouds that were drawn as maps have it between their
/// points, and a disparity of inf is no distance at all.
bool infinity_is_out_of_range(const ImageView& depth, const Survey& survey, const DepthOptions& options) {
  return is_floating(depth.type) && options.kind == DepthKind::depth && !survey.is_scattered &&
         !(options.invalid && std::ranges::count(*options.invalid, INFINITY) > 0);
}

}  // namespace

DeviceImage Frame::device_photo() const {
  DeviceBuffer<std::byte> unused;
  return device_image("color", photo.view(), device, unused);
}

Frame FrameReader::read(const ImageView& depth, const ImageView& color, const ImageView& confidence,
                        const DepthOptions& options, Job& job) {
  Frame frame;
  frame.device = job.device();
  Pixels<float> map;
  const bool is_terrain = options.kind == DepthKind::height;
  const auto markers =
      is_terrain && !options.invalid ? std::optional(terrain::void_markers(depth)) : std::nullopt;
  const DeviceImage given =
      depth_reader_.read("depth", depth, markers ? markers : options.invalid, frame.device,
                         [&](Offset size) { return map = map_.uninitialised(frame.device, size); });
  frame.map = frame.values = frame.readings.values = map;
  frame.photo = read_photo(color, frame.device);
  frame.size = choose_size(map.size, frame.photo, options, job);
  const Pixels<BlackTally> black_runs = tally_black(frame);
  weigh(confidence, options, map, frame.readings, job);

  frame.readings.survey = surveyor_.run(frame.device, map, options.kind);
  frame.known = frame.readings.survey.range.known;
  if (is_masked(frame.device, black_runs)) {
    frame.photo = {};
    job.assume("The photo is black wherever depth is unknown, so it says nothing there and was left out.");
  }
  job.set_figure("unknown_pixels", static_cast<double>(map.count() - frame.known));
  if (markers) {
    for (const double marker : *markers)
      job.assume("{:g} lies far beyond all other heights, and means unknown.", marker);
  } else if (!options.invalid) {
    job.assume("{} mean unknown.", depth.type == ElementType::uint16 ? "0 and 65535"
                                   : is_floating(depth.type)         ? "0, negatives, NaN and inf"
                                                                     : "0 and negatives");
  }
  if (infinity_is_out_of_range(depth, frame.readings.survey, options)) frame.with_infinities = given;
  if (!is_terrain && frame.readings.survey.has_wild_values()) hide_wild_values(options.kind, frame, job);
  if (frame.is_coarse() && options.footprint == Footprint::point) place_points(frame);
  frame.photo = resizer_.at_size(frame.photo, frame.size);
  return frame;
}

/// Only the host can find the white of other types than uint8.
Photo FrameReader::read_photo(const ImageView& color, Device device) {
  const bool is_on_gpu = color.memory != Device::cpu && device != Device::cpu;
  require(!is_on_gpu || (color.type == ElementType::uint8 && color.channels <= 4),
          "in GPU memory, color must be grey, RGB or RGBA of uint8, with the channels last");
  const double white = is_on_gpu ? 255 : Photo("color", color).white();
  return Photo::of_levels(device_image("color", color, device, photo_copy_).view(device), white);
}

void FrameReader::weigh(const ImageView& confidence, const DepthOptions& options, Pixels<float> values,
                        Readings& readings, Job& job) {
  const double noise = options.noise.value_or(0);
  require(noise >= 0 && std::isfinite(noise),
          "noise is {}, and must be a finite standard deviation, 0 or more", noise);
  if (noise == 0 && !confidence.given()) return;
  Weigh kernel{{}, 1, static_cast<float>(noise), values, {}, {}};
  if (noise > 0) readings.noise = kernel.noise = noise_.uninitialised(job.device(), values.size);
  if (confidence.given()) {
    kernel.largest = read_confidence(confidence, values.size, given_confidence_);
    const Pixels<float> weights = weights_.uninitialised(job.device(), values.size);
    upload(given_confidence_, job.device(), weights);
    kernel.given = weights;
    if (options.repair)
      readings.confidence = kernel.confidence = confidence_.uninitialised(job.device(), values.size);
    if (!options.repair && noise == 0)
      job.assume(
          "Without noise or repair, confidence only marks unknown pixels; the others are kept exactly.");
  }
  for_pixels(job.device(), values.size, kernel);
}

Pixels<BlackTally> FrameReader::tally_black(const Frame& frame) {
  constexpr int kRowsSampled = 24;
  const Offset size = frame.map.size;
  if (!frame.photo.given() || size_of(frame.photo) != size) return {};
  const int step = size.y / kRowsSampled + 1;
  const Pixels<BlackTally> runs =
      black_runs_.uninitialised(frame.device, {(size.y - 1) / step + 1, runs_in(size.x)});
  for_pixels(frame.device, runs.size, TallyBlack{frame.map, frame.device_photo(), step, runs});
  return runs;
}

/// Aligning colour to depth paints the pixels without depth black. Those edges are the holes' and not the
/// scene's.
bool FrameReader::is_masked(Device device, Pixels<const BlackTally> runs) {
  constexpr int kLeastHoles = 16;
  if (!runs) return false;
  BlackTally sum{};
  for (const BlackTally& run : std::span(&on_host(device, runs, host_black_runs_)(0, 0), runs.count()))
    sum = {{sum.all[0] + run.all[0], sum.all[1] + run.all[1]},
           {sum.black[0] + run.black[0], sum.black[1] + run.black[1]}};
  return sum.all[1] >= kLeastHoles && sum.black[1] >= 0.95 * sum.all[1] && sum.black[0] <= 0.5 * sum.all[0];
}

/// A model would scale the whole frame to make room for them.
void FrameReader::hide_wild_values(DepthKind kind, Frame& frame, Job& job) {
  const Pixels<float> tame = tame_.uninitialised(frame.device, frame.map.size);
  for_pixels(frame.device, tame.size, HideWild{frame.map, frame.readings.survey.tame, tame});
  const Survey survey = surveyor_.run(frame.device, tame, kind);
  if (survey.range.known == 0) return;
  frame.readings.values = tame;
  frame.readings.survey = survey;
  job.assume("The estimate leaves out measurements that lie far beyond all others: {} of them.",
             frame.known - survey.range.known);
}

void FrameReader::place_points(Frame& frame) {
  auto* buffer = placed_.data();
  const auto place = [&](Pixels<const float>& image, float elsewhere) {
    if (!image) return;
    const Pixels<float> placed = buffer++->uninitialised(frame.device, frame.size);
    for_pixels(frame.device, frame.size, PlacePoints{image, elsewhere, placed});
    image = placed;
  };
  place(frame.values, NAN);
  place(frame.readings.values, NAN);
  place(frame.readings.noise, 1);
  place(frame.readings.confidence, 1);
}

}  // namespace mendfield::depth
