#include "dataset/label_inputs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/elements.h"
#include "io/array_files.h"
#include "io/text.h"
#include "io/volume_placement.h"
#include "labels/layout.h"
#include "mendfield/limits.h"

namespace mendfield::dataset {
namespace {

constexpr std::array<std::string_view, 8> kScoreKeys = {"probabilities", "softmax", "scores", "logits",
                                                        "masks",         "mask",    "labels", "pred"};
constexpr std::array<std::string_view, 5> kGuideKeys = {"color", "image", "imgs", "img", "data"};

constexpr std::array<std::string_view, 4> kBoxKeys = {"boxes", "bboxes", "pred_boxes", "xyxy"};

bool names_array(const std::filesystem::path& path) {
  return io::lowercase(path.extension().string()) == ".npy" || io::is_npz_name(path) ||
         io::is_nifti_name(path);
}

std::int64_t element_count(std::span<const std::int64_t> shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

struct LabelFile {
  Array array;
  std::vector<Rgb> palette{};
  std::optional<VolumeGeometry> geometry{};
};

/// Whole numbers over three long axes are a volume, which is not cut into windows as an image is.
void require_refinable(ElementType type, std::span<const std::int64_t> shape) {
  constexpr std::int64_t kMostColorChannels = 4;
  if (shape.size() != 3 || is_floating(type) || std::ranges::min(shape) <= kMostColorChannels) return;
  require(shape[0] * shape[1] * shape[2] <= kMaxPixels, "the volume is {} voxels, and the limit is {} voxels",
          fmt::join(shape, "x"), kMaxPixels);
}

/// NIfTI's last three axes are those of space, whatever the type.
void require_refinable_nifti(ElementType /*type*/, std::span<const std::int64_t> shape) {
  const std::span space = shape.last(std::min<std::size_t>(shape.size(), 3));
  const std::int64_t limit = space.size() == 3 && space[0] > 1 ? kMaxPixels : kMaxLabelPixels;
  require(element_count(space) <= limit, "the volume is {} voxels, and the limit is {} voxels",
          fmt::join(space, "x"), limit);
}

LabelFile read_label_file(const std::filesystem::path& path, const std::string& key,
                          std::span<const std::string_view> usual_keys,
                          io::ShapeCheck check = require_refinable) {
  if (io::is_npz_name(path)) return {io::read_npz(path, key, usual_keys, check)};
  if (io::is_nifti_name(path)) {
    Volume volume = io::read_nifti(path, require_refinable_nifti);
    return {std::move(volume.voxels), {}, volume.geometry};
  }
  if (names_array(path)) return {io::read_npy(path, check)};
  ImageFile image = read_labels(path);
  return {std::move(image.pixels), std::move(image.palette)};
}

double element_of(const Array& array, std::int64_t index) {
  double value = 0;
  read_elements(&array.bytes()[index * element_size(array.type())], array.type(), 0, 1, &value);
  return value;
}

/// At a few evenly spread places.
bool sums_to_one(const Array& array, int axis) {
  constexpr std::int64_t kPlaces = 61;
  const std::span shape(array.shape());
  const std::int64_t inner = element_count(shape.subspan(axis + 1));
  const std::int64_t lines = element_count(shape) / shape[axis];
  for (std::int64_t place = 0; place < kPlaces; ++place) {
    const std::int64_t line = lines * place / kPlaces;
    double sum = 0;
    for (std::int64_t i = 0; i < shape[axis]; ++i)
      sum += element_of(array, (line / inner * shape[axis] + i) * inner + line % inner);
    if (!(std::abs(sum - 1) < 0.02)) return false;
  }
  return true;
}

/// Medical tools often store a label map as floats.
bool holds_labels_as_floats(const Array& array) {
  double largest = 0;
  for (std::int64_t i = 0; i < element_count(array.shape()); ++i) {
    const double value = element_of(array, i);
    if (value != std::floor(value) || value < 0) return false;
    largest = std::max(largest, value);
  }
  return largest > 1;
}

/// `pixel_shape` is two or three axes. The channels come before them, after them, or not at all.
ImageView view_of_pixels(const Array& array, std::span<const std::int64_t> pixel_shape, bool channels_first) {
  const std::int64_t pixels = element_count(pixel_shape);
  require(pixels <= kMaxLabelPixels, "the array has {} pixels, and the limit is {}", pixels, kMaxLabelPixels);
  const std::int64_t width = pixel_shape.back();
  const auto size = static_cast<std::ptrdiff_t>(element_size(array.type()));
  const std::int64_t channels = element_count(array.shape()) / pixels;
  const std::ptrdiff_t pixel_stride = channels_first ? size : channels * size;
  return {array.bytes().data(),
          array.type(),
          static_cast<int>(pixels / width),
          static_cast<int>(width),
          static_cast<int>(std::min<std::int64_t>(channels, INT32_MAX)),
          width * pixel_stride,
          pixel_stride,
          channels_first ? pixels * size : size};
}

int slices_of(std::span<const std::int64_t> pixel_shape) {
  return pixel_shape.size() == 3 ? static_cast<int>(pixel_shape[0]) : 1;
}

labels::Layout layout_of(const LabelInput& input, int label_axis, const std::filesystem::path& path) {
  const ScoresAre form = scores_are_of(input.score_array.type(), input.options);
  labels::GivenArrays given = {.scores = input.score_array.shape(),
                               .color = input.guide.shape(),
                               .is_label_map = form == ScoresAre::labels,
                               .is_bytes = input.score_array.type() == ElementType::uint8,
                               .label_axis = label_axis,
                               .spacing_axes = static_cast<int>(input.options.spacing.size()),
                               .has_padding = input.options.padding.has_value()};
  if (form == ScoresAre::probabilities)
    given.sums_to_one = [&](int axis) { return sums_to_one(input.score_array, axis); };
  return naming_file(path, [&] {
    labels::Layout layout = labels::find_layout(given);
    require(!layout.batch || given.scores[0] == 1,
            "it is a batch of {}; save each item as a file, and give their folder", given.scores[0]);
    require(layout.label_axis.value_or(0) == 0 || layout.label_axis == std::ssize(layout.score_pixels),
            "--label-axis is {}, and must be the first axis or the last", label_axis);
    return layout;
  });
}

}  // namespace

LabelInput::LabelInput(const std::filesystem::path& scores_path, const std::filesystem::path& color_path,
                       const std::filesystem::path& depth_path, const LabelFileOptions& reading)
    : options(reading.input) {
  LabelFile file = read_label_file(
      scores_path, reading.key, kScoreKeys,
      options.scores_are.value_or(ScoresAre::labels) == ScoresAre::labels ? require_refinable : nullptr);
  score_array = std::move(file.array);
  if (file.geometry && !options.scores_are && is_floating(score_array.type()) &&
      holds_labels_as_floats(score_array)) {
    options.scores_are = ScoresAre::labels;
  }
  const int label_axis = file.geometry ? 0 : names_array(scores_path) ? reading.label_axis : -1;
  storage.geometry = file.geometry;
  if (names_array(color_path)) {
    LabelFile guide_file = read_label_file(color_path, reading.color_key, kGuideKeys);
    guide = std::move(guide_file.array);
    require(!guide.empty(), "{}: the array is empty", color_path.string());
    if (guide_file.geometry) storage.geometry = guide_file.geometry;
  } else if (!color_path.empty()) {
    const std::span shape(score_array.shape());
    const bool channels_last = shape.size() > 2 && (label_axis != 0 || shape.back() <= 4);
    const std::span sides =
        shape.first(shape.size() - (channels_last ? 1 : 0)).last(std::min<std::size_t>(shape.size(), 2));
    MatchedPhoto photo = read_photo_for(color_path, static_cast<int>(sides.front()),
                                        static_cast<int>(sides.back()), reading.photo_frame);
    guide = std::move(photo.pixels);
    assumptions.push_back(std::move(photo.assumption));
  }
  if (storage.geometry && options.spacing.empty()) {
    const std::array<double, 3>& spacing = storage.geometry->spacing;
    options.spacing.assign(spacing.end() - (score_array.shape().size() > 2 ? 3 : 2), spacing.end());
  }

  const labels::Layout layout = layout_of(*this, label_axis, scores_path);
  require(
      !file.geometry ||
          io::lies_on({*file.geometry, layout.score_pixels}, {*storage.geometry, layout.pixels}),
      "{} lies elsewhere than the scores, or is turned against them: their affines differ; resample one to "
      "the other",
      color_path.string());
  assumptions.push_back(layout.assumption);
  std::erase(assumptions, "");
  pixel_shape = layout.pixels;
  scores = view_of_pixels(score_array, layout.score_pixels, layout.label_axis == 0);
  if (!guide.empty()) color = view_of_pixels(guide, pixel_shape, layout.channel_axis == 0);
  if (!depth_path.empty()) depth = read_depth(depth_path, reading.depth_file);
  options.slices = slices_of(layout.score_pixels);
  options.color_slices = slices_of(pixel_shape);

  const bool is_label_map = scores_are_of(scores.type, options) == ScoresAre::labels;
  storage.pixel_shape = pixel_shape;
  storage.type = is_label_map ? scores.type : ElementType::uint8;
  storage.palette = std::move(file.palette);
  storage.color_channels = is_label_map && scores.channels > 1 ? scores.channels : 0;
}

ImageView LabelInput::read_truth(const std::filesystem::path& path) {
  LabelFile file = read_label_file(path, {}, kTruthKeys);
  truth = std::move(file.array);
  const auto& shape = truth.shape();
  require((shape.size() == pixel_shape.size() || shape.size() == pixel_shape.size() + 1) &&
              std::equal(pixel_shape.begin(), pixel_shape.end(), shape.begin()),
          "{} has the shape ({}), but the result spans ({})", path.string(), fmt::join(shape, ", "),
          fmt::join(pixel_shape, ", "));
  require(!file.geometry || !storage.geometry ||
              io::lies_on({*file.geometry, pixel_shape}, {*storage.geometry, pixel_shape}),
          "{} lies elsewhere than its scan: their affines differ; resample one to the other", path.string());
  return view_of_pixels(truth, pixel_shape, false);
}

std::vector<ImageView> read_masks(const std::filesystem::path& path, const std::string& key,
                                  ImageFile& file) {
  LabelFile read = read_label_file(path, key, kScoreKeys, nullptr);
  file = {std::move(read.array), std::move(read.palette)};
  const Array& array = file.pixels;
  const std::span shape(array.shape());
  const bool stack = names_array(path) && (shape.size() == 3 || (shape.size() == 4 && shape[1] == 1));
  require(shape.size() == 2 || stack, "{} has the shape ({}), and masks are N x height x width",
          path.string(), fmt::join(shape, ", "));
  if (array.empty()) return {};
  const ImageView all = view_of_pixels(array, shape.last(2), true);
  std::vector masks(all.channels, all);
  for (std::size_t i = 0; i < masks.size(); ++i) {
    masks[i].data = &array.bytes()[i * all.channel_stride];
    masks[i].channels = 1;
  }
  return masks;
}

std::vector<MaskBox> read_boxes(const std::filesystem::path& path) {
  require(names_array(path), "{}: boxes are read from NPY and NPZ files", path.string());
  const Array array = read_label_file(path, {}, kBoxKeys, nullptr).array;
  require(array.shape().size() <= 2 && array.shape().back() == 4,
          "{} has the shape ({}), and boxes are N x 4, as x0, y0, x1, y1", path.string(),
          fmt::join(array.shape(), ", "));
  std::vector<MaskBox> boxes(element_count(array.shape()) / 4);
  for (std::int64_t i = 0; i < 4 * std::ssize(boxes); ++i) boxes[i / 4][i % 4] = element_of(array, i);
  return boxes;
}

}  // namespace mendfield::dataset
