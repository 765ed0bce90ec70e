#include "shape/fill_holes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "compute/job.h"
#include "compute/parallel.h"
#include "compute/scratch.h"
#include "core/elements.h"
#include "crf/classes.h"
#include "shape/potentials.h"
#include "shape/scale_trials.h"

namespace mendfield::shape {
namespace {

template <class Flag>
void mark_missing(const ImageView& labels, const ImageView& missing, std::span<const std::int32_t> classes,
                  Canvas& canvas) {
  Scratch<Flag> scratch(missing.width);
  parallel_rows(missing.height, missing.width, [&](int y) {
    const std::size_t width = static_cast<unsigned>(missing.width);
    Flag* flags = scratch.mine();
    std::uint8_t* row = canvas.row(y);
    read_row(missing, y, 0, flags);
    for (std::size_t x = 0; x < width; ++x) row[x] |= flags[x] != 0 ? kUnknown : 0;
    const auto* stray = static_cast<const std::uint8_t*>(std::memchr(row, kOutside, width));
    if (stray == nullptr) return;
    std::vector<double> values(width);
    read_row(labels, y, 0, values.data());
    refuse(
        "the mask is not a label image for this model: {} at row {}, column {} is none of its classes ({})",
        values[stray - row], y, stray - row, fmt::join(classes, ", "));
  });
}

/// Black and white masks are saved with 0 and 1 or with 0 and 255. If the model learned the other way, the
/// whole shape would pass for a hole.
void refuse_other_foreground(const ImageView& labels, const Canvas& canvas,
                             std::span<const std::int32_t> classes) {
  const auto holds = [](const Canvas& numbers, int number) {
    return std::memchr(numbers.row(0), number, numbers.elements().size()) != nullptr;
  };
  if (classes.size() != 2 || holds(canvas, 0) == holds(canvas, 1)) return;
  for (const std::int32_t white : {1, 255}) {
    if (white == classes[0] || white == classes[1]) continue;
    require(!holds(crf::number_classes(labels, {&white, 1}, kUnknown), 0),
            "the mask holds {0} and no {1}, but the model's classes are {2} and {3}: change {0} to {1} if it "
            "marks the shape, or give `missing` if it marks the holes",
            white, classes[holds(canvas, 0) ? 1 : 0], classes[0], classes[1]);
  }
}

Canvas read_canvas(Job& job, const ImageView& labels, const ImageView& missing,
                   std::span<const std::int32_t> classes) {
  if (missing.given()) {
    Canvas canvas = crf::number_classes(labels, classes, kOutside);
    const auto mark = element_size(missing.type) == 1 ? mark_missing<std::uint8_t> : mark_missing<double>;
    mark(labels, missing, classes, canvas);
    return canvas;
  }
  if (!is_floating(labels.type)) {
    std::vector<std::int32_t> values;
    crf::collect_classes("the mask", labels, {}, kMaxShapeClasses + 1, values);
  }
  job.assume("Pixels that are none of the classes {} are missing.", fmt::join(classes, ", "));
  Canvas canvas = crf::number_classes(labels, classes, kUnknown);
  refuse_other_foreground(labels, canvas, classes);
  return canvas;
}

/// For a general model: the values of the pixels that are not missing.
std::vector<std::int32_t> classes_of_mask(const ImageView& labels, const ImageView& missing) {
  std::vector<std::int32_t> classes;
  std::vector<double> values(labels.width);
  std::vector<double> flags(labels.width);
  bool any_nan = false;
  // Up to this many, so that a black and white mask may have any greys.
  const std::size_t most = missing.given() ? kMaxShapeClasses : 256;
  for (int y = 0; y < labels.height; ++y) {
    read_row(labels, y, 0, values.data());
    if (missing.given()) read_row(missing, y, 0, flags.data());
    double last = NAN;
    for (int x = 0; x < labels.width; ++x) {
      const double value = values[x];
      any_nan |= std::isnan(value);
      if (flags[x] != 0 || value == last || std::isnan(value)) continue;
      require(value == std::clamp<double>(std::floor(value), INT32_MIN, INT32_MAX),
              "the mask is not a label image: {} at row {}, column {} is no 32-bit whole number", value, y,
              x);
      last = value;
      const auto place = std::ranges::lower_bound(classes, value);
      if (place == classes.end() || *place != value) classes.insert(place, static_cast<std::int32_t>(value));
      if (classes.size() > most) break;
    }
    if (classes.size() > most) break;
  }
  if (!missing.given() && !any_nan) {
    const auto is_grey = [](std::int32_t value) { return value >= 64 && value <= 192; };
    std::erase_if(classes, is_grey);
    require(classes == std::vector{0, 255},
            "the mask is not black and white with grey holes, and has no NaN; say where its holes are with "
            "`missing` (--missing)");
  }
  require(classes.size() <= kMaxShapeClasses,
          "the mask is not a label image: there are more than {} different values", kMaxShapeClasses);
  return classes;
}

void write_classes(std::span<const Pixel> pixels, const Beliefs& beliefs, Canvas& canvas) {
  for (int i = 0; const auto [y, x] : pixels)
    canvas(y, x) = static_cast<std::uint8_t>(most_probable_class(beliefs, i++));
}

/// Fills the groups of holes in turn, the widest first, each at the scales that suit it.
Filling fill_at_suitable_scales(Job& job, const Filler& filler, const ShapeModel& model, const Canvas& given,
                                std::optional<double> scale) {
  Filling filling = {unknown_pixels(given), {}};
  if (filling.pixels.empty()) return filling;
  filling.beliefs.assign(static_cast<int>(filling.pixels.size()), filler.classes());
  const NearestKnown nearest(given, filling.pixels);
  const std::vector<HoleGroup> groups = group_holes(filling.pixels, nearest);
  std::vector<std::vector<double>> candidates;
  candidates.reserve(groups.size());
  for (const HoleGroup& group : groups)
    candidates.push_back(scale ? std::vector<double>() : scales_to_try(model, given, group));
  job.set_figure("scale", scale.value_or(1));
  if (scale.value_or(1) == 1 && candidates[0].empty()) return filler.fill(given, bounds_of(given));

  Canvas canvas = given;
  for (std::size_t k = 0; k < groups.size(); ++k) {
    const HoleGroup& group = groups[k];
    const std::vector<WeightedScale> scales =
        candidates[k].empty() ? std::vector{WeightedScale{scale.value_or(1)}}
                              : try_scales(filler, given, group, candidates[k], Random(job.seed()).fork(k));
    job.lap("trials");
    if (k == 0) job.set_figure("scale", scales[0].scale);
    if (scales[0].scale == kNearestPixel)
      job.assume("On known pixels, the nearest pixel beat the model in holes {} wide, so it counts most.",
                 group.width);
    Beliefs mixed(static_cast<int>(group.pixels.size()), filler.classes());
    for (const WeightedScale& entry : scales) {
      const Beliefs beliefs = fill_at_scale(filler, canvas, nearest, group, entry.scale);
      for (std::size_t i = 0; i < mixed.elements().size(); ++i)
        mixed.elements()[i] += static_cast<float>(entry.weight) * beliefs.elements()[i];
    }
    write_classes(group.pixels, mixed, canvas);
    for (int i = 0; const Pixel pixel : group.pixels)
      std::copy_n(mixed.row(i++), mixed.width(), filling.beliefs.row(filling.index_of(pixel)));
    job.lap("filling");
  }
  return filling;
}

}  // namespace

FilledHoles fill_holes(const ImageView& labels, const ImageView& missing, const Model& model,
                       const ShapeOptions& options) {
  check_potential_options(options.potentials);
  const double scale = options.scale.value_or(1);
  require(scale >= kLeastShapeScale && scale <= kMostShapeScale, "scale is {}, and must be in [{}, {}]",
          scale, kLeastShapeScale, kMostShapeScale);
  FilledHoles result;
  Job::run(options.run, result.summary, [&](Job& job) {
    const ShapeModel& shapes = ShapeModel::of(model, "shape completion");
    require_image("the mask", labels);
    require(labels.channels == 1, "the mask is not a label image: it has {} channels", labels.channels);
    if (missing.given()) require_plane_like("missing", missing, "the mask", labels.height, labels.width);
    result.classes = shapes.general ? classes_of_mask(labels, missing) : shapes.classes;
    result.canvas = read_canvas(job, labels, missing, result.classes);
    require(has_known_pixel(result.canvas),
            "every pixel of the mask is missing, so there is nothing to complete it from");
    job.lap("reading");
    const Filler filler(job, shapes, options, static_cast<int>(result.classes.size()));
    job.lap("indices");

    Filling filling = fill_at_suitable_scales(job, filler, shapes, result.canvas, options.scale);
    write_classes(filling.pixels, filling.beliefs, result.canvas);
    result.pixels = std::move(filling.pixels);
    result.beliefs = std::move(filling.beliefs);
    job.lap("filling");
    job.stop(StopReason::completed, filler.iterations());
    job.set_figure("scales", filling.levels);
    job.set_figure("filled_pixels", static_cast<double>(result.pixels.size()));
  });
  return result;
}

}  // namespace mendfield::shape
