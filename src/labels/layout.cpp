#include "labels/layout.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/check.h"

namespace mendfield::labels {
namespace {

/// An axis this short holds channels sooner than pixels.
constexpr std::int64_t kFewChannels = 4;

Shape without_axis(Shape shape, std::optional<int> axis) {
  if (axis) shape.erase(shape.begin() + *axis);
  return shape;
}

PointGrid grid_of_shape(const Shape& pixels) {
  const auto side = [&](std::size_t from_end) {
    return from_end > pixels.size()
               ? 1
               : static_cast<int>(std::min<std::int64_t>(pixels[pixels.size() - from_end], INT32_MAX));
  };
  return {side(2), side(1), side(3)};
}

/// Completes the layout from the guide's shape. A guide of the scores' own size comes before a larger one.
std::optional<Layout> with_guide(Layout layout, const Shape& color, bool may_stretch) {
  layout.pixels = layout.score_pixels;
  if (color.empty()) return layout;
  const int axes = static_cast<int>(layout.score_pixels.size());
  std::vector<std::optional<int>> channel_axes;
  if (std::ssize(color) == axes) channel_axes.emplace_back();
  if (std::ssize(color) == axes + 1) {
    channel_axes.emplace_back(axes);
    if (color[0] <= kFewChannels || color[0] < std::min(color[axes - 1], color[axes]))
      channel_axes.emplace_back(0);
    if (color[0] <= kFewChannels && color[axes] > kFewChannels) std::ranges::reverse(channel_axes);
  }
  for (const bool stretched : {false, may_stretch}) {
    for (const std::optional<int> axis : channel_axes) {
      layout.channel_axis = axis;
      layout.pixels = without_axis(color, axis);
      if (layout.pixels == layout.score_pixels) return layout;
      if (stretched && can_stretch(grid_of_shape(layout.score_pixels), grid_of_shape(layout.pixels)))
        return layout;
    }
  }
  return std::nullopt;
}

/// Whether three axes of floats are one sigmoid channel over a volume, and not labels over an image.
bool is_one_volume(const GivenArrays& given) {
  const Shape& shape = given.scores;
  if (given.spacing_axes > 0 || given.color.empty()) return given.spacing_axes == 3;
  if (given.color.size() == 4) return true;
  if (given.color != shape || given.label_axis != 0 || shape[2] <= kFewChannels) return false;
  // Three labels beside a photo with its channels first have such shapes too.
  return shape[0] > kFewChannels || (shape[0] > 1 && given.sums_to_one && !given.sums_to_one(0));
}

std::optional<Layout> item_layout(const GivenArrays& given) {
  const Shape& shape = given.scores;
  const int axes = static_cast<int>(shape.size());
  if (axes < 2 || axes > (given.is_label_map ? 3 : 4)) return std::nullopt;
  Layout layout;
  bool may_stretch = true;
  if (given.is_label_map) {
    const bool colors = given.is_bytes && axes == 3 && (shape[2] == 3 || shape[2] == 4) &&
                        std::min(shape[0], shape[1]) > kFewChannels && given.spacing_axes != 3;
    if (colors) layout.label_axis = 2;
  } else if (axes == 3 && is_one_volume(given)) {
    may_stretch = given.spacing_axes == 3;
  } else if (axes > 2) {
    if (given.label_axis < -axes || given.label_axis >= axes) return std::nullopt;
    layout.label_axis = (given.label_axis + axes) % axes;
  }
  layout.score_pixels = without_axis(shape, layout.label_axis);
  return with_guide(layout, given.color, may_stretch);
}

std::optional<Layout> batch_layout(const GivenArrays& given) {
  if (given.scores.size() < 3) return std::nullopt;
  GivenArrays item = given;
  item.scores = without_axis(given.scores, 0);
  if (given.label_axis > 0) --item.label_axis;
  if (given.sums_to_one) item.sums_to_one = [&](int axis) { return given.sums_to_one(axis + 1); };
  for (const bool color_in_batch : {true, false}) {
    const bool possible = color_in_batch ? given.color.size() > 2 && given.color[0] == given.scores[0]
                                         : given.color.empty() || given.scores[0] == 1;
    if (!possible) continue;
    item.color = color_in_batch ? without_axis(given.color, 0) : given.color;
    if (std::optional<Layout> layout = item_layout(item)) {
      layout->batch = true;
      layout->color_in_batch = color_in_batch;
      return layout;
    }
  }
  return std::nullopt;
}

/// Between two readings that both fit. Where the first release read a volume and nothing speaks against it,
/// that stays.
Layout likelier(const GivenArrays& given, Layout item, Layout batch) {
  const auto exact = [](const Layout& layout) { return layout.pixels == layout.score_pixels; };
  if (given.spacing_axes > 0) return std::ssize(item.pixels) == given.spacing_axes ? item : batch;
  if (item.pixels.size() == 2) return item;
  if (given.scores.size() == 4 && given.label_axis == 0 && given.sums_to_one &&
      given.sums_to_one(0) != given.sums_to_one(1)) {
    return given.sums_to_one(0) ? item : batch;
  }
  if (exact(item) != exact(batch)) return exact(item) ? item : batch;
  if (batch.channel_axis == 0 && given.scores.size() == 3) return batch;
  const bool labels_first = given.scores.size() == 4 && given.label_axis == 0;
  require(
      !labels_first || (given.color.empty() && given.scores[0] > 1 && given.scores[1] > kFewChannels),
      "scores of shape ({}) may be a batch of images or labels over a volume; say which with batch, or with "
      "three values of spacing",
      fmt::join(given.scores, ", "));
  item.assumption = "The scores span a volume, and are not a batch of images.";
  return item;
}

}  // namespace

bool can_stretch(const PointGrid& given, const PointGrid& wanted) {
  // Networks do squeeze wide photos into squares, but axes in the wrong order are off by far more.
  constexpr double kMostSqueeze = 4;
  constexpr double kSameAspect = 1.03;
  const auto misfit = [&](int height, int width) {
    const double ratio = static_cast<double>(wanted.width) * height / wanted.height / width;
    return std::max(ratio, 1 / ratio);
  };
  const double squeeze = misfit(given.height, given.width);
  const bool turned = squeeze > 1.2 && misfit(given.width, given.height) < kSameAspect;
  return given.height <= wanted.height && given.width <= wanted.width && given.slices <= wanted.slices &&
         squeeze <= kMostSqueeze && !turned;
}

Layout find_layout(const GivenArrays& given) {
  const std::size_t axes = given.scores.size();
  require(axes >= 2 && axes <= 5 && std::ranges::min(given.scores) > 0,
          "scores has shape ({}), and must span an image or a volume, or be a batch of those",
          fmt::join(given.scores, ", "));
  // Unasked, three axes are a batch only beside a batch of photos.
  const bool may_be_batch = given.batch.value_or(axes > 3 || given.color.size() == 4 ||
                                                 (given.scores[0] == 1 && !given.color.empty()));
  const std::optional<Layout> item = given.batch.value_or(false) ? std::nullopt : item_layout(given);
  const std::optional<Layout> batch = may_be_batch ? batch_layout(given) : std::nullopt;
  if (item && batch) return likelier(given, *item, *batch);
  if (item) return *item;
  if (batch) return *batch;
  const std::string scores =
      fmt::format("scores of shape ({})", fmt::join(given.scores, ", ")) +
      (given.is_label_map || axes == 2 ? "" : fmt::format(" with labels on axis {}", given.label_axis));
  require(!given.color.empty(), "{} span no image, volume or batch", scores);
  refuse("color has shape ({}), which does not fit {}; it must show the same view, at their size or larger",
         fmt::join(given.color, ", "), scores);
}

}  // namespace mendfield::labels
