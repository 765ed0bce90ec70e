#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/photo.h"
#include "depth/readings.h"
#include "experts/field_inference.h"
#include "mendfield/restore.h"

namespace mendfield {
namespace {

using experts::ExpertField;
using linear::Measurements;

/// Pixels at the border lie in few cliques, so the image is mirrored outwards by this much.
constexpr int kPadding = 5;

Image<float> padded(const Image<float>& image) {
  const auto mirrored = [](int i, int size) {
    return std::clamp(i < 0 ? -i : std::min(i, 2 * size - 2 - i), 0, size - 1);
  };
  Image<float> result(image.height() + 2 * kPadding, image.width() + 2 * kPadding);
  for (int y = 0; y < result.height(); ++y) {
    for (int x = 0; x < result.width(); ++x) {
      result(y, x) = image(mirrored(y - kPadding, image.height()), mirrored(x - kPadding, image.width()));
    }
  }
  return result;
}

Measurements padded(const Measurements& measured) {
  return {measured.size + linear::Offset{2 * kPadding, 2 * kPadding},
          {},
          padded(measured.values),
          padded(measured.precision)};
}

/// The image in its own unit, with NaN where it is missing.
Image<float> read_grey(const ImageView& image, const ImageView& missing) {
  require_image("image", image);
  require(image.channels == 1, "image has {} channels, and must be grey; restore each channel on its own",
          image.channels);
  Image<float> values = read_channel<float>(image);
  for (float& value : values.elements()) value = std::isfinite(value) ? value : NAN;
  if (missing.given()) {
    require_plane_like("missing", missing, "image", image.height, image.width);
    std::ranges::transform(values.elements(), read_channel<float>(missing).elements(),
                           values.elements().begin(),
                           [](float value, float flag) { return flag != 0 ? NAN : value; });
  }
  require(!std::ranges::all_of(values.elements(), [](float value) { return std::isnan(value); }),
          "image has no known pixel");
  return values;
}

Measurements intensity_levels(const Image<float>& values, float level, float noise) {
  Measurements measured = Measurements::exact(values);
  const float precision = noise > 0 ? linear::noisy_precision(noise / level) : linear::kExact;
  for (std::size_t i = 0; i < values.elements().size(); ++i) {
    float& value = measured.values.elements()[i];
    measured.precision.elements()[i] = std::isnan(value) ? 0 : precision;
    value = std::isnan(value) ? 0 : value / level;
    require(std::abs(value) < 1e5F, "image holds the value {}, far beyond its white of {}; set white",
            value * level, 255 * level);
  }
  return measured;
}

Measurements guide_levels(const RestoreOptions& options, linear::Offset size, Job& job) {
  if (!options.depth.given()) {
    job.assume("There is no depth guide, so the scene counts as flat.");
    return Measurements::exact({size.y, size.x});
  }
  require(options.kind != DepthKind::height, "kind is height, and a guide must be depth or disparity");
  depth::DepthMap guide;
  guide.read("depth", options.depth);
  require(options.depth.height == size.y && options.depth.width == size.x,
          "depth is {}x{} pixels, but image is {}x{}", options.depth.width, options.depth.height, size.x,
          size.y);
  const depth::ValueRange range = guide.range();
  require(range.known > 0, "depth has no measured pixel: every value is unknown");
  Measurements measured;
  depth::to_levels({pixels_of(guide.values), {.range = range}}, size, {.kind = options.kind}, measured);
  return measured;
}

void restore(const ImageView& image, const RestoreOptions& options, const ExpertField& field, Job& job,
             RestoreResult& result) {
  const double noise = options.noise.value_or(0);
  require(noise >= 0 && std::isfinite(noise),
          "noise is {}, and must be a finite standard deviation, 0 or more", noise);
  result.image = read_grey(image, options.missing);
  const double white = options.white ? *options.white : white_of(image);
  require(white > 0 && std::isfinite(white), "white is {}, and must be positive", white);
  job.set_figure("white", white);
  if (!options.white) job.assume("White is {}.", white);
  const auto level = static_cast<float>(white / 255);

  std::vector<Measurements> channels = {
      padded(intensity_levels(result.image, level, static_cast<float>(noise)))};
  if (field.has_depth) channels.push_back(padded(guide_levels(options, {image.height, image.width}, job)));
  experts::FieldPosterior posterior;
  posterior.prepare(field, channels);
  const experts::FieldEstimate found = estimate(
      posterior,
      {.method = options.method.value_or(Method::mean), .sampling = options.sampling, .uncertainty = true},
      job);

  result.stddev.assign(image.height, image.width);
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      if (noise == 0 && !std::isnan(result.image(y, x))) continue;
      result.image(y, x) = level * found.mean(y + kPadding, x + kPadding);
      result.stddev(y, x) = level * found.stddev(y + kPadding, x + kPadding);
    }
  }
}

}  // namespace

RestoreResult restore_image(const ImageView& image, const RestoreOptions& options) {
  const Model model = options.model ? *options.model : load_model(options.depth.given() ? "joint" : "grey");
  model.contents().require_kind(ExpertField::kKind, "restoring an image");
  const auto& field = model.contents().decoded<ExpertField>();
  require(field.has_intensity,
          "restoring an image needs a model with an intensity channel, and this one has only depth");
  require(field.has_depth || !options.depth.given(),
          "a depth guide needs a model with a depth channel, such as 'joint'");
  RestoreResult result;
  Job::run(options.run, result.summary, [&](Job& job) { restore(image, options, field, job, result); });
  return result;
}

}  // namespace mendfield
