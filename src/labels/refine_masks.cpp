// Each mask is a problem of two labels in its own box.
#include <cmath>

#include "core/elements.h"
#include "labels/refiner.h"

namespace mendfield {
namespace labels {
namespace {

/// The box of the pixels that are above `level`, or an empty one. A value that is NaN counts as above.
template <class T>
GridBox box_above(const ImageView& mask, T level) {
  Triple low = {0, mask.height, mask.width};
  Triple high = {0, -1, -1};
  std::vector<T> row(mask.width);
  const auto above = [level](T value) { return !(value <= level); };
  for (int y = 0; y < mask.height; ++y) {
    read_row(mask, y, 0, row.data());
    std::uint8_t any = 0;
    for (const T value : row) any |= static_cast<std::uint8_t>(above(value));
    if (any == 0) continue;
    const auto first = static_cast<int>(std::find_if(row.begin(), row.end(), above) - row.begin());
    const auto end = static_cast<int>(row.rend() - std::find_if(row.rbegin(), row.rend(), above));
    low = {0, std::min(low[1], y), std::min(low[2], first)};
    high = {0, y, std::max(high[2], end - 1)};
  }
  return high[1] < 0 ? GridBox() : GridBox{low, {1, high[1] + 1 - low[1], high[2] + 1 - low[2]}};
}

/// Where the mask has a chance, and enough of its surroundings to tell what it is not.
GridBox box_of_mask(const ImageView& mask, bool logits, const std::array<double, 2>& scale) {
  constexpr double kLeastMargin = 32;
  constexpr float kLeastChance = 0.3F;
  const float least_soft = logits ? std::log(kLeastChance / (1 - kLeastChance)) : kLeastChance;
  const GridBox tight = mask.type == ElementType::uint8 && !logits
                            ? box_above<std::uint8_t>(mask, 0)
                            : box_above<float>(mask, logits || is_floating(mask.type) ? least_soft : 0);
  if (tight.rows() == 0) return tight;
  const double side = std::sqrt(static_cast<double>(tight.grid().point_count()) * scale[0] * scale[1]);
  const double margin = std::max(kLeastMargin, side / 4);
  return tight.grown(
      {0, static_cast<int>(std::ceil(margin / scale[0])), static_cast<int>(std::ceil(margin / scale[1]))},
      {mask.height, mask.width});
}

/// Whole numbers with one value besides 0 are that value's mask, whether it is 1 or 255.
ScoresAre form_of_mask(const ImageView& mask, std::optional<ScoresAre> asked) {
  if (asked || is_floating(mask.type)) return asked.value_or(ScoresAre::probabilities);
  const Image<float> values = read_channel<float>(mask);
  const float top = std::ranges::max(values.elements());
  const bool hard =
      std::ranges::all_of(values.elements(), [&](float value) { return value == 0 || value == top; });
  return hard ? ScoresAre::labels : ScoresAre::probabilities;
}

RefinedMask refine_mask(Job& job, const ImageView& mask, const GuideReader& guide, const LabelModel& model,
                        const MaskOptions& options) {
  const ImageView& photo = guide.view();
  require_label_array("it", mask);
  require(mask.channels == 1, "it has {} channels, and must have one", mask.channels);
  require_stretchable({mask.height, mask.width}, {photo.height, photo.width});
  const std::array scale = {static_cast<double>(photo.height) / mask.height,
                            static_cast<double>(photo.width) / mask.width};
  const GridBox own = box_of_mask(mask, options.scores_are == ScoresAre::logits, scale);
  if (own.rows() == 0) return {};
  GridBox box = own;
  for (int axis = 1; axis < 3; ++axis) {
    box.first[axis] = static_cast<int>(std::lround(own.first[axis] * scale[axis - 1]));
    box.size[axis] =
        static_cast<int>(std::lround((own.first[axis] + own.size[axis]) * scale[axis - 1])) - box.first[axis];
  }

  ImageView scores = part_of(mask, own.first[1], own.first[2], own.rows(), own.width());
  ScoresAre form = form_of_mask(scores, options.scores_are);
  Image<float> inside;
  if (form == ScoresAre::labels) {
    inside = read_channel<float>(scores);
    for (float& value : inside.elements()) value = value != 0 ? 1 : 0;
    scores = inside;
    form = ScoresAre::probabilities;
  }
  RefinedMask refined = {box.first[1], box.first[2], {}};
  Summary unused;  // What is assumed of one mask is no news.
  Job::run({thread_count(), Device::cpu, job.seed()}, unused, [&](Job& quiet) {
    const Input input(quiet, scores, guide.part(box), {}, {.scores_are = form});
    const LabelResult result = Refiner(input, model, {options.iterations, true}).run([](int /*done*/) {});
    refined.probabilities = read_channel<float>(result.probabilities, 1);
  });
  return refined;
}

}  // namespace
}  // namespace labels

MaskResult refine_masks(std::span<const ImageView> masks, const ImageView& color,
                        const MaskOptions& options) {
  const auto model = labels::LabelModel::chosen(options.model, options.settings);
  MaskResult result;
  Job::run(options.run, result.summary, [&](Job& job) {
    labels::require_label_array("color", color);
    const labels::GuideReader guide(job, color, 1);
    double pixels = 0;
    for (const ImageView& mask : masks) {
      job.report("masks", std::ssize(result.masks), std::ssize(masks));
      try {
        result.masks.push_back(labels::refine_mask(job, mask, guide, model, options));
      } catch (const InvalidInput& error) {
        refuse("mask {}: {}", result.masks.size(), error.what());
      }
      pixels += static_cast<double>(result.masks.back().probabilities.elements().size());
    }
    job.lap("masks");
    job.stop(StopReason::completed, options.iterations);
    job.set_figure("solved_pixels", pixels);
  });
  return result;
}

}  // namespace mendfield
