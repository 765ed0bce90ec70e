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
#include "shape/shape_model.h"

namespace mendfield::shape {
namespace {

/// Between these depths a belief passes from this scale to the next coarser one.
constexpr float kShallow = 20;
constexpr float kDeep = Hole::kReach;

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
  require_image("the mask", labels);
  require(labels.channels == 1, "the mask is not a label image: it has {} channels", labels.channels);
  if (missing.given()) {
    require_plane_like("missing", missing, "the mask", labels.height, labels.width);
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

/// A coarse pixel is known if any of its four is, so holes shrink.
Canvas halved(const Canvas& canvas) {
  Canvas coarse((canvas.height() + 1) / 2, (canvas.width() + 1) / 2, 1, kUnknown);
  for (int y = 0; y < canvas.height(); ++y) {
    for (int x = 0; x < canvas.width(); ++x) {
      if (coarse(y / 2, x / 2) == kUnknown) coarse(y / 2, x / 2) = canvas(y, x);
    }
  }
  return coarse;
}

/// Beliefs about the unknown pixels of a canvas, in raster order.
struct Level {
  std::vector<Pixel> pixels;
  Beliefs beliefs;
  std::vector<float> coarse_share;

  [[nodiscard]] int index_of(Pixel pixel) const {
    return static_cast<int>(std::ranges::lower_bound(pixels, pixel) - pixels.begin());
  }
};

class Filler {
 public:
  Filler(const ShapeModel& model, const ShapeOptions& options)
      : model_(model),
        options_(options.potentials),
        weight_(options_.weight.value_or(options.method == ShapeMethod::paper ? 4 : 0)),
        exemplars_(options.method == ShapeMethod::votes ? &model.exemplars() : nullptr),
        dictionary_(weight_ > 0 ? &model.dictionary(options_.query_size) : nullptr) {}

  [[nodiscard]] int iterations() const { return dictionary_ != nullptr ? options_.iterations : 0; }

  /// At this scale alone.
  [[nodiscard]] Level fill(const Job& job, const Canvas& canvas) const {
    Level level{unknown_pixels(canvas), {}, {}};
    level.beliefs.assign(static_cast<int>(level.pixels.size()), model_.masks.class_count());
    level.coarse_share.resize(level.pixels.size());
    std::vector<Pixel> reordered = level.pixels;
    const auto pieces = cut_into_pieces(reordered);
    const int count = static_cast<int>(pieces.size());
    for (int first = 0, batch = 8 * thread_count(); first < count; first += batch) {
      job.report("filling", first, count);
      parallel_for(std::min(batch, count - first), [&](int i) {
        fill_piece(Hole(canvas, pieces[first + i]), Random(job.seed()).fork(first + i), level);
      });
    }
    return level;
  }

 private:
  void fill_piece(const Hole& hole, Random random, Level& level) const {
    const int labels = model_.masks.class_count();
    const int count = static_cast<int>(hole.pixels().size());
    Beliefs beliefs(count, labels, 1, 1 / static_cast<float>(labels));
    if (std::ranges::any_of(hole.pixels(), [&](Pixel pixel) { return hole.depth(pixel) < kDeep; })) {
      if (exemplars_ != nullptr) {
        beliefs = combine_votes(collect_votes(model_.network, *exemplars_, model_.masks, hole),
                                model_.vote_weights);
      }
      if (dictionary_ != nullptr) {
        beliefs = infer_with_potentials(model_.masks, *dictionary_, hole, beliefs, weight_, options_, random);
      }
    }
    for (int i = 0; i < count; ++i) {
      const int at = level.index_of(hole.pixels()[i]);
      std::copy_n(beliefs.row(i), labels, level.beliefs.row(at));
      level.coarse_share[at] = std::max(0.0F, (hole.depth(hole.pixels()[i]) - kShallow) / (kDeep - kShallow));
    }
  }

  const ShapeModel& model_;
  const PotentialOptions& options_;
  double weight_;
  const Exemplars* exemplars_;
  const Dictionary* dictionary_;
};

/// Mixes in the coarse beliefs, interpolated linearly. Round a deep pixel all coarse pixels are unknown.
void add_coarse_beliefs(const Level& coarse, const Canvas& coarse_canvas, Level& fine) {
  parallel_rows(fine.beliefs.height(), 16, [&](int i) {
    const float share = fine.coarse_share[i];
    if (share == 0) return;
    const std::span beliefs(fine.beliefs.row(i), fine.beliefs.width());
    for (float& belief : beliefs) belief *= 1 - share;
    const auto [y, x] = fine.pixels[i];

    for (const auto& [dy, down] : {std::pair(0, 0.75F), std::pair(y % 2 * 2 - 1, 0.25F)}) {
      for (const auto& [dx, across] : {std::pair(0, 0.75F), std::pair(x % 2 * 2 - 1, 0.25F)}) {
        const int at = coarse.index_of({std::clamp(y / 2 + dy, 0, coarse_canvas.height() - 1),
                                        std::clamp(x / 2 + dx, 0, coarse_canvas.width() - 1)});
        for (std::size_t l = 0; l < beliefs.size(); ++l)
          beliefs[l] += share * down * across * coarse.beliefs.row(at)[l];
      }
    }
  });
}

/// Pixels too deep for any patch to reach take their beliefs from a canvas of half the size, and so on.
Level fill_at_all_scales(Job& job, const Filler& filler, const Canvas& canvas) {
  std::vector<Level> levels;
  std::vector<Canvas> coarser;
  levels.push_back(filler.fill(job, canvas));
  while (std::ranges::any_of(levels.back().coarse_share, [](float share) { return share > 0; })) {
    coarser.push_back(halved(coarser.empty() ? canvas : coarser.back()));
    levels.push_back(filler.fill(job, coarser.back()));
  }
  job.set_figure("scales", static_cast<double>(levels.size()));
  for (std::size_t k = coarser.size(); k > 0; --k)
    add_coarse_beliefs(levels[k], coarser[k - 1], levels[k - 1]);
  return std::move(levels[0]);
}

}  // namespace

FilledHoles fill_holes(const ImageView& labels, const ImageView& missing, const Model& model,
                       const ShapeOptions& options) {
  check_potential_options(options.potentials);
  FilledHoles result;
  Job::run(options.run, result.summary, [&](Job& job) {
    const ShapeModel& shapes = ShapeModel::of(model, "shape completion");
    result.classes = shapes.classes;
    result.canvas = read_canvas(job, labels, missing, shapes.classes);
    require(
        std::ranges::any_of(result.canvas.elements(), [](std::uint8_t label) { return label != kUnknown; }),
        "every pixel of the mask is missing, so there is nothing to complete it from");
    job.lap("reading");
    const Filler filler(shapes, options);
    job.lap("indices");

    Level level = fill_at_all_scales(job, filler, result.canvas);
    result.pixels = std::move(level.pixels);
    result.beliefs = std::move(level.beliefs);
    for (int i = 0; i < result.beliefs.height(); ++i) {
      result.canvas(result.pixels[i].y, result.pixels[i].x) =
          static_cast<std::uint8_t>(most_probable_class(result.beliefs, i));
    }
    job.lap("filling");
    job.stop(StopReason::completed, filler.iterations());
    job.set_figure("filled_pixels", static_cast<double>(result.pixels.size()));
  });
  return result;
}

}  // namespace mendfield::shape
