#include "dataset/scored_maps.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/elements.h"
#include "dataset/label_inputs.h"
#include "io/array_files.h"
#include "io/text.h"
#include "io/volume_placement.h"
#include "mendfield/limits.h"

namespace mendfield::dataset {
namespace {

std::vector<std::int64_t> without_leading_ones(std::vector<std::int64_t> shape) {
  while (shape.size() > 2 && shape[0] == 1) shape.erase(shape.begin());
  return shape;
}

std::int64_t rows_of(std::span<const std::int64_t> shape) {
  return std::reduce(shape.begin(), shape.end() - 1, std::int64_t{1}, std::multiplies());
}

void require_scorable(ElementType /*type*/, std::span<const std::int64_t> shape) {
  require(rows_of(shape) * shape.back() <= kMaxPixels, "its shape is {}, and the limit is {} pixels",
          fmt::join(shape, "x"), kMaxPixels);
}

ScoredMap as_plane(const std::filesystem::path& path, const Array& array) {
  require(!array.empty(), "{} holds nothing to score: its shape is {}", path.string(),
          fmt::join(array.shape(), "x"));
  Array plane(array.type(), {rows_of(array.shape()), array.shape().back()});
  std::ranges::copy(array.bytes(), plane.bytes().begin());
  return {path, std::move(plane), without_leading_ones(array.shape())};
}

bool has_colors(const ScoredMap& map) { return map.pixels.view().channels >= 3; }

/// Within the whole numbers that float32 holds exactly.
std::int32_t number_of(const Rgb& color) {
  const auto [red, green, blue] = color;
  return red == green && green == blue ? red : -((red * 256 + green) * 256 + blue);
}

void replace_by_numbers(ScoredMap& map, const std::filesystem::path& colored) {
  const ImageView view = map.pixels;
  if (!has_colors(map) && map.palette.empty()) {
    // A picture that happens to have only greys was read as one channel.
    require(!map.geometry && map.shape.size() == 2 && read_image_file(map.path).pixels.view().channels >= 3,
            "{} holds colours, but {} holds numbers with no palette", colored.string(), map.path.string());
    return;
  }
  require(view.type == ElementType::uint8, "{}: labels that are colours must have 8 bits", map.path.string());
  Array numbers(ElementType::int32, {view.height, view.width});
  const std::uint8_t* pixel = map.pixels.elements<std::uint8_t>().data();
  for (std::int32_t& number : numbers.elements<std::int32_t>()) {
    number = number_of(map.palette.empty() ? Rgb{pixel[0], pixel[1], pixel[2]} : map.palette[*pixel]);
    pixel += view.channels;
  }
  map.pixels = std::move(numbers);
}

/// The one value that the map has besides 0. It is 0 if there are none, or several.
double level_of_mask(const ScoredMap& map) {
  double level = 0;
  const Image<float> values = read_channel<float>(map.pixels);
  for (const float value : values.elements()) {
    if (value == 0 || value == level) continue;
    if (level != 0) return 0;
    level = value;
  }
  return level;
}

}  // namespace

ScoredMap read_scored_map(const std::filesystem::path& path, const std::function<ImageFile()>& read_image) {
  if (io::is_nifti_name(path)) {
    const Volume volume = io::read_nifti(path, require_scorable);
    ScoredMap map = as_plane(path, volume.voxels);
    map.geometry = volume.geometry;
    return map;
  }
  if (io::is_npz_name(path)) return as_plane(path, io::read_npz(path, {}, kTruthKeys, require_scorable));
  if (io::lowercase(path.extension().string()) == ".npy") {
    const auto shape = without_leading_ones(io::read_npy_shape(path));
    if (shape.size() > 3 || (shape.size() == 3 && shape[2] > 4))
      return as_plane(path, io::read_npy(path, require_scorable));
  }
  ImageFile image = read_image();
  const ImageView view = image.pixels;
  return {path, std::move(image.pixels), {view.height, view.width}, std::move(image.palette)};
}

void require_comparable(const ScoredMap& map, const ScoredMap& truth) {
  // The scores name the sizes of two images themselves.
  require(map.shape == truth.shape || (map.shape.size() == 2 && truth.shape.size() == 2),
          "{} has the shape ({}), but {} has ({})", map.path.string(), fmt::join(map.shape, ", "),
          truth.path.string(), fmt::join(truth.shape, ", "));
  if (!map.geometry || !truth.geometry) return;
  const std::span space = std::span(truth.shape).last(std::min<std::size_t>(truth.shape.size(), 3));
  require(io::lies_on({*map.geometry, space}, {*truth.geometry, space}) ||
              io::lies_on({*truth.geometry, space}, {*map.geometry, space}),
          "{} lies elsewhere than {}: their affines differ; resample one to the other", map.path.string(),
          truth.path.string());
}

void number_colors(ScoredMap& result, ScoredMap& truth) {
  if (!has_colors(result) && !has_colors(truth)) return;
  const std::filesystem::path& colored = has_colors(result) ? result.path : truth.path;
  replace_by_numbers(result, colored);
  replace_by_numbers(truth, colored);
}

void match_masks(ScoredMap& result, const ScoredMap& truth) {
  const double given = level_of_mask(result);
  if (given != 1 && given != UINT8_MAX) return;
  const std::uint8_t wanted = given == 1 ? UINT8_MAX : 1;
  if (level_of_mask(truth) != wanted) return;
  Image<std::uint8_t> mask = read_channel<std::uint8_t>(result.pixels);
  for (std::uint8_t& value : mask.elements()) value = value != 0 ? wanted : 0;
  result.pixels = Array(mask);
}

}  // namespace mendfield::dataset
