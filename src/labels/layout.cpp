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

/// Where a guide over `axes` axes of pixels may have its channels, the likeliest place first.
std::vector<std::optional<int>> possible_channel_axes(const Shape& color, int axes) {
  if (std::ssize(color) == axes) return {std::nullopt};
  if (std::ssize(color) != axes + 1) return {};
  const bool few_first = color[0] <= kFewChannels;
  if (few_first && color[axes] > kFewChannels) return {0, axes};
  if (few_first || color[0] < std::min(color[axes - 1], color[axes])) return {axes, 0};
  return {axes};
}

bool is_stretched(const Layout& layout) { return layout.pixels != layout.score_pixels; }

/// Completes the layout from the guide's shape. A guide of the scores' own size comes before a larger one.
std::optional<Layout> with_guide(Layout layout, const GivenArrays& given) {
  const Shape& color = given.color;
  layout.pixels = layout.score_pixels;
  if (color.empty()) return layout;
  std::optional<Layout> stretched;
  for (const auto axis : possible_channel_axes(color, static_cast<int>(layout.score_pixels.size()))) {
    layout.channel_axis = axis;
    layout.pixels = without_axis(color, axis);
    if (!is_stretched(layout)) return layout;
    const bool fits = (given.has_padding && layout.pixels.size() == 2) ||
                      can_show_same_view(grid_of_shape(layout.score_pixels), grid_of_shape(layout.pixels));
    if (fits && !stretched) stretched = layout;
  }
  return stretched;
}

std::optional<Layout> with_label_axis(const GivenArrays& given, std::optional<int> axis) {
  return with_guide({.score_pixels = without_axis(given.scores, axis), .label_axis = axis}, given);
}

/// Whether a label map's three axes are a picture in which each colour is a class, and not a volume.
bool is_label_picture(const GivenArrays& given) {
  const Shape& shape = given.scores;
  return given.is_bytes && (shape[2] == 3 || shape[2] == 4) && std::min(shape[0], shape[1]) > kFewChannels &&
         given.spacing_axes != 3;
}

/// Whether three axes of floats are one sigmoid channel over a volume, and not labels over an image.
bool is_sigmoid_volume(const GivenArrays& given) {
  const Shape& shape = given.scores;
  if (given.spacing_axes > 0 || given.color.empty()) return given.spacing_axes == 3;
  if (given.color.size() == 4) return true;
  if (given.color != shape || given.label_axis != 0 || shape[2] <= kFewChannels) return false;
  // Three labels beside a photo with its channels first have such shapes too.
  return shape[0] > kFewChannels || (shape[0] > 1 && given.sums_to_one && !given.sums_to_one(0));
}

/// The arrays as one image or one volume.
std::optional<Layout> item_layout(const GivenArrays& given) {
  const int axes = static_cast<int>(given.scores.size());
  if (axes == 2) return with_label_axis(given, std::nullopt);
  if (given.is_label_map) {
    if (axes != 3) return std::nullopt;
    return with_label_axis(given, is_label_picture(given) ? std::optional(2) : std::nullopt);
  }
  if (axes == 3 && is_sigmoid_volume(given)) {
    // Only the shapes speak for a volume unless there is a spacing, so they must then be equal.
    const std::optional<Layout> volume = with_label_axis(given, std::nullopt);
    return volume && is_stretched(*volume) && given.spacing_axes != 3 ? std::nullopt : volume;
  }
  if (axes > 4 || given.label_axis < -axes || given.label_axis >= axes) return std::nullopt;
  return with_label_axis(given, (given.label_axis + axes) % axes);
}

/// The arrays with a first axis that runs over items.
std::optional<Layout> batch_layout(const GivenArrays& given) {
  if (given.scores.size() < 3) return std::nullopt;
  GivenArrays item = given;
  item.scores = without_axis(given.scores, 0);
  if (given.label_axis > 0) --item.label_axis;
  if (given.sums_to_one) item.sums_to_one = [&](int axis) { return given.sums_to_one(axis + 1); };
  const auto with_color = [&](const Shape& color, bool color_in_batch) {
    item.color = color;
    std::optional<Layout> layout = item_layout(item);
    if (!layout) return layout;
    layout->batch = true;
    layout->color_in_batch = color_in_batch;
    return layout;
  };
  if (given.color.size() > 2 && given.color[0] == given.scores[0]) {
    if (auto layout = with_color(without_axis(given.color, 0), true)) return layout;
  }
  return given.color.empty() || given.scores[0] == 1 ? with_color(given.color, false) : std::nullopt;
}

/// Between two readings that both fit, the first of these signs decides.
Layout likelier(const GivenArrays& given, Layout item, Layout batch) {
  if (given.spacing_axes > 0) return std::ssize(item.pixels) == given.spacing_axes ? item : batch;
  const bool item_is_an_image = item.pixels.size() == 2;
  if (item_is_an_image) return item;
  const bool labels_come_first = item.label_axis == 0 && given.label_axis == 0;
  if (labels_come_first && given.sums_to_one && given.sums_to_one(0) != given.sums_to_one(1))
    return given.sums_to_one(0) ? item : batch;
  if (is_stretched(item) != is_stretched(batch)) return is_stretched(item) ? batch : item;
  require(
      !item.label_axis,
      "scores of shape ({}) may be a batch of images or labels over a volume; say which with batch, or with "
      "three values of spacing",
      fmt::join(given.scores, ", "));
  // One value for each pixel is left, and only batches come as N x C x H x W.
  if (batch.channel_axis == 0) return batch;
  item.assumption = "The scores span a volume, and are not a batch of images.";
  return item;
}

}  // namespace

bool aspects_differ(const PointGrid& given, const PointGrid& wanted) {
  if (given.slices > 1 || wanted.slices > 1) return false;
  // A network's stride rounds each side, and a hundredth of the photo is too little to tell by.
  const auto most_cells = [](double side) { return side + std::max(0.75, side / 200); };
  const auto too_long = [&](double one, double wanted_one, double other, double wanted_other) {
    return (2 * one - most_cells(one)) / wanted_one > most_cells(other) / wanted_other;
  };
  return too_long(given.height, wanted.height, given.width, wanted.width) ||
         too_long(given.width, wanted.width, given.height, wanted.height);
}

bool can_show_same_view(const PointGrid& given, const PointGrid& wanted) {
  // Networks do squeeze wide photos into squares, but axes in the wrong order are off by far more.
  constexpr double kMostSqueeze = 4;
  constexpr double kSameAspect = 1.03;
  const auto misfit = [&](int height, int width) {
    const double ratio = static_cast<double>(wanted.width) * height / wanted.height / width;
    return std::max(ratio, 1 / ratio);
  };
  const double squeeze = misfit(given.height, given.width);
  const bool turned = squeeze > 1.2 && misfit(given.width, given.height) < kSameAspect;
  const bool may_be_padded = aspects_differ(given, wanted);
  const bool no_larger =
      given.height <= wanted.height && given.width <= wanted.width && given.slices <= wanted.slices;
  const bool padded_to_square = may_be_padded && given.height == given.width;
  return padded_to_square || ((no_larger || may_be_padded) && squeeze <= kMostSqueeze && !turned);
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
  refuse(
      "color has shape ({}), which does not fit {}; it must show the same view, at their size or larger "
      "unless padding says how they fit",
      fmt::join(given.color, ", "), scores);
}

}  // namespace mendfield::labels
