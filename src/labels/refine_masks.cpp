// Each mask is a problem of two labels in its own window of the photo.
#include <fmt/ranges.h>

#include <cmath>

#include "compute/parallel.h"
#include "labels/given_masks.h"
#include "labels/layout.h"
#include "labels/placement.h"
#include "labels/refiner.h"
#include "linear/axis_map.h"

namespace mendfield {
namespace labels {
namespace {

struct PlacedMask {
  GivenMask given;
  Placement placement;  ///< Its `cell` is the mask's resolution, in pixels of the photo.
  GridBox window{};     ///< Of the photo. Empty if the mask is.
};

/// Where the mask has a chance, and enough of its surroundings to tell what it is not.
GridBox window_of(const GridBox& support, const Placement& placement, const PointGrid& photo) {
  constexpr double kLeastMargin = 16;
  constexpr double kUsualMargin = 32;
  if (support.rows() == 0) return {};
  GridBox box = GridBox::whole(photo);
  for (int axis = 1; axis < 3; ++axis) {
    const auto pixel = [&, side = 1.0 * box.size[axis]](int cell) {
      return static_cast<int>(std::lround(std::clamp(placement.to_photo(axis - 1, cell), 0.0, side)));
    };
    box.first[axis] = pixel(support.first[axis]);
    box.size[axis] = pixel(support.first[axis] + support.size[axis]) - box.first[axis];
    if (box.size[axis] == 0) return {};
  }
  const double side = std::sqrt(static_cast<double>(box.grid().point_count()));
  const auto margin = static_cast<int>(std::max(std::clamp(side, kLeastMargin, kUsualMargin), side / 4));
  return box.grown({0, margin, margin}, photo);
}

void place_in_boxes(std::span<PlacedMask> masks, std::span<const MaskBox> boxes, const PointGrid& photo) {
  require(masks.empty() || !masks[0].given.in_instance_map,
          "the mask is an instance map, and so has no box; set scores_are (--scores-are) if it is soft");
  require(boxes.size() == masks.size(), "there are {} boxes for {} masks", boxes.size(), masks.size());
  double farthest = 0;
  for (std::size_t i = 0; i < masks.size(); ++i) {
    const MaskBox& box = boxes[i];
    const double width = box[2] - box[0];
    const double height = box[3] - box[1];
    require(width >= 0 && height >= 0 && std::isfinite(width + height),
            "box {} is ({}), and must be x0, y0, x1, y1 with x0 <= x1 and y0 <= y1", i, fmt::join(box, ", "));
    const PointGrid grid = masks[i].given.grid();
    require(grid.height != photo.height || grid.width != photo.width ||
                (width >= photo.width - 1 && height >= photo.height - 1),
            "mask {} has the photo's size, so it is in its place already; leave out the boxes", i);
    masks[i].placement = Placement::in_box(grid, box);
    farthest = std::max({farthest, box[2], box[3]});
  }
  require(farthest == 0 || farthest > 1.5,
          "the boxes end at {}, and must be in pixels, not in shares of the photo", farthest);
}

/// Masks of one size come from one network, and share their padding.
Padding padding_of_masks(Job& job, std::span<const PlacedMask> masks, const PointGrid& grid,
                         const GuideReader& guide) {
  const PointGrid photo = {guide.view().height, guide.view().width};
  if (!aspects_differ(grid, photo)) return Padding::none;
  require_same_view(grid, photo);
  PaddingJudge judge(guide, grid);
  for (const PlacedMask& mask : masks) {
    const GivenMask& given = mask.given;
    if (given.support.rows() == 0 || given.view.height != grid.height || given.view.width != grid.width)
      continue;
    const GridBox cells = given.support.grown({0, 1, 1}, grid);
    judge.add_borders(given.read_hard(cells), cells.first[1], cells.first[2]);
  }
  return judge.decide(job);
}

std::vector<PlacedMask> place_masks(Job& job, std::span<const GivenMask> given, const GuideReader& guide,
                                    const MaskOptions& options) {
  const PointGrid photo = {guide.view().height, guide.view().width};
  std::vector<PlacedMask> masks;
  for (const GivenMask& mask : given) masks.push_back({mask, {}});
  if (options.boxes) {
    require(options.padding.value_or(Padding::none) == Padding::none,
            "masks in boxes have no padding; give the boxes in the photo's own pixels");
    place_in_boxes(masks, *options.boxes, photo);
  } else {
    std::map<std::pair<int, int>, Padding> paddings;
    for (PlacedMask& mask : masks) {
      const PointGrid grid = mask.given.grid();
      const auto [padding, is_new] = paddings.try_emplace({grid.height, grid.width});
      if (is_new)
        padding->second = options.padding ? *options.padding : padding_of_masks(job, masks, grid, guide);
      mask.placement = Placement::over_photo(grid, photo, padding->second);
    }
  }
  for (PlacedMask& mask : masks) mask.window = window_of(mask.given.support, mask.placement, photo);
  return masks;
}

/// The mask at the window's pixels, interpolated linearly. Beyond its own cells it is empty.
Image<float> scores_in_window(const PlacedMask& mask) {
  constexpr float kLogitOfNothing = -20;
  const Triple sides = GridBox::whole(mask.given.grid()).size;
  std::array<std::vector<double>, 2> places;  // Of the pixels' centres, in cells.
  GridBox cells = {{}, sides};
  for (int axis = 1; axis < 3; ++axis) {
    std::vector<double>& along = places[axis - 1];
    for (int i = 0; i < mask.window.size[axis]; ++i)
      along.push_back(mask.placement.to_cells(axis - 1, mask.window.first[axis] + i + 0.5));
    const auto cell_at = [&](double place) {
      return static_cast<int>(std::clamp(place, 0.0, sides[axis] - 1.0));
    };
    cells.first[axis] = cell_at(along.front() - 1);
    cells.size[axis] = cell_at(along.back() + 1) + 1 - cells.first[axis];
  }
  const auto sampling = [&](int axis) {
    std::vector<double> among_cells = places[axis - 1];
    for (double& place : among_cells) place -= cells.first[axis] + 0.5;
    return linear::AxisMap::sampling(cells.size[axis], among_cells);
  };
  Image<float> scores = linear::resampled(mask.given.read(cells), sampling(1), sampling(2));
  const auto covers = [&](int axis, int i) {
    return places[axis - 1][i] >= 0 && places[axis - 1][i] <= sides[axis];
  };
  const float nothing = mask.given.form == ScoresAre::logits ? kLogitOfNothing : 0;
  for (int y = 0; y < scores.height(); ++y) {
    for (int x = 0; x < scores.width(); ++x) {
      if (!covers(1, y) || !covers(2, x)) scores(y, x) = nothing;
    }
  }
  return scores;
}

RefinedMask refine_mask(const PlacedMask& mask, const GuideReader& guide, const LabelModel& model,
                        const MaskOptions& options) {
  RefinedMask refined = {mask.window.first[1], mask.window.first[2], {}, mask.given.id};
  if (mask.window.rows() == 0) return refined;
  const Image<float> scores = scores_in_window(mask);
  const ScoresAre form = mask.given.form == ScoresAre::logits ? ScoresAre::logits : ScoresAre::probabilities;
  Summary unused;  // What is assumed of one mask is no news.
  RunOptions run = options.run;
  run.threads = thread_count();
  run.progress = {};
  Job::run_anywhere(run, unused, [&](Job& quiet) {
    const Input input(quiet, scores, guide.part(mask.window), {}, {.scores_are = form});
    const double cell = std::sqrt(mask.placement.cell[0] * mask.placement.cell[1]);
    Refiner refiner(
        input, model,
        {.iterations = options.iterations, .probabilities = true, .borders = {cell, true, options.alpha}});
    refined.probabilities = read_channel<float>(refiner.run([](int /*done*/) {}).probabilities, 1);
    refined.alpha = refiner.take_opacity();
  });
  return refined;
}

/// How many of the first masks to refine side by side. A small one cannot keep the threads busy.
int masks_at_once(std::span<const PlacedMask> masks) {
  constexpr std::int64_t kPixelsAtOnce = 1 << 18;
  std::int64_t pixels = 0;
  const auto end = std::ranges::find_if(masks, [&](const PlacedMask& mask) {
    return (pixels += mask.window.grid().point_count()) > kPixelsAtOnce;
  });
  return std::max(static_cast<int>(end - masks.begin()), 1);
}

}  // namespace
}  // namespace labels

MaskResult refine_masks(std::span<const ImageView> masks, const ImageView& color,
                        const MaskOptions& options) {
  const auto model = labels::LabelModel::chosen(options.model, options.settings);
  MaskResult result;
  require(!options.alpha || (model.network && options.iterations > 0),
          "alpha comes from a network, so it needs a model that has one, that model's own settings and at "
          "least one iteration");
  Job::run_anywhere(options.run, result.summary, [&](Job& job) {
    if (model.gave_up_network) job.assume("{}", labels::kGateForSettings);
    if (job.device() == Device::cuda)
      job.assume("The masks and the photo are read on the CPU, and refined on the GPU.");
    labels::require_label_array("color", color);
    const labels::GuideReader guide(job, color, 1);
    const std::vector<labels::PlacedMask> placed =
        labels::place_masks(job, labels::read_given_masks(job, masks, options.scores_are), guide, options);
    result.from_instance_map = !placed.empty() && placed[0].given.in_instance_map;
    result.masks.resize(placed.size());
    job.lap("reading");
    for (int first = 0, count = 0; first < std::ssize(placed); first += count) {
      job.report("masks", first, std::ssize(placed));
      count = job.device() == Device::cpu ? labels::masks_at_once(std::span(placed).subspan(first)) : 1;
      const auto refine = [&](int i) {
        result.masks[first + i] = labels::refine_mask(placed[first + i], guide, model, options);
      };
      count == 1 ? refine(0) : parallel_for(count, refine);
    }
    double pixels = 0;
    for (const RefinedMask& mask : result.masks)
      pixels += static_cast<double>(mask.probabilities.elements().size());
    job.lap("masks");
    job.stop(StopReason::completed, options.iterations);
    job.set_figure("solved_pixels", pixels);
  });
  return result;
}

Image<std::int32_t> labels_of_masks(std::span<const RefinedMask> masks, int height, int width) {
  require(height > 0 && width > 0 && std::int64_t{height} * width <= kMaxLabelPixels,
          "the photo is {}x{} pixels, and must have 1 to {}", width, height, kMaxLabelPixels);
  Image<std::int32_t> labels(height, width);
  Image<float> best(height, width, 1, 0.5F);
  for (const RefinedMask& mask : masks) {
    const Image<float>& shares = mask.probabilities;
    require(std::min(mask.top, mask.left) >= 0 && shares.height() <= height - mask.top &&
                shares.width() <= width - mask.left,
            "the mask with the id {} leaves a photo of {}x{} pixels", mask.id, width, height);
    for (int y = 0; y < shares.height(); ++y) {
      for (int x = 0; x < shares.width(); ++x) {
        if (shares(y, x) <= best(mask.top + y, mask.left + x)) continue;
        best(mask.top + y, mask.left + x) = shares(y, x);
        labels(mask.top + y, mask.left + x) = mask.id;
      }
    }
  }
  return labels;
}

}  // namespace mendfield
