#include "labels/label_map.h"

#include "compute/parallel.h"
#include "core/elements.h"
#include "crf/classes.h"
#include "mendfield/crf.h"
#include "mendfield/limits.h"

namespace mendfield::labels {
namespace {

Image<std::int32_t> packed_colors(const ImageView& picture) {
  constexpr std::array<unsigned, 4> kShifts = {16, 8, 0, 24};
  Image<std::int32_t> colors(picture.height, picture.width);
  parallel_rows(picture.height, picture.width, [&](int y) {
    std::vector<std::uint32_t> levels(picture.width);
    for (int channel = 0; channel < picture.channels; ++channel) {
      read_row(picture, y, channel, levels.data());
      for (int x = 0; x < picture.width; ++x) {
        const std::uint32_t byte = channel == 3 ? UINT8_MAX - levels[x] : levels[x];
        colors(y, x) += static_cast<std::int32_t>(byte << kShifts[channel]);
      }
    }
  });
  return colors;
}

}  // namespace

LabelMap::LabelMap(std::string_view name, const ImageView& view, std::optional<std::int64_t> ignore)
    : view_(view) {
  require_label_array(name, view);
  if (view.type == ElementType::uint8 && (view.channels == 3 || view.channels == 4))
    colors_ = packed_colors(view);
  const auto band = static_cast<int>(kMaxPixels / view.width);
  for (int row = 0; row < view.height; row += band) {
    crf::collect_classes(name, part_of(values(), row, 0, std::min(band, view.height - row), view.width),
                         ignore, kMaxLabels, classes_);
  }
}

void LabelMap::read(int row, int column, std::span<std::int16_t> places) const {
  std::vector<double> given(places.size());
  read_row(part_of(values(), row, column, 1, static_cast<int>(given.size())), 0, 0, given.data());
  std::int16_t place = -1;
  for (std::size_t x = 0; x < given.size(); ++x) {
    if (x == 0 || given[x] != given[x - 1]) {
      const auto found = std::ranges::lower_bound(classes_, given[x]);
      place = static_cast<std::int16_t>(
          found != classes_.end() && *found == given[x] ? found - classes_.begin() : -1);
    }
    places[x] = place;
  }
}

std::vector<std::int64_t> LabelMap::counts() const {
  std::vector<std::int64_t> counts(classes_.size());
  std::vector<std::int16_t> places(view_.width);
  for (int row = 0; row < view_.height; ++row) {
    read(row, 0, places);
    for (int x = 0, end = 0; x < view_.width; x = end) {
      while (end < view_.width && places[end] == places[x]) ++end;
      if (places[x] >= 0) counts[places[x]] += end - x;
    }
  }
  return counts;
}

/// A true class fills regions. A shade is a value of which many pixels differ from both their neighbours,
/// and yet lie between them or close to one.
bool LabelMap::looks_shaded() const {
  constexpr int kFewestClasses = 6;
  constexpr int kLeastTop = 64;
  if (std::ssize(classes_) < kFewestClasses || classes_.back() < kLeastTop) return false;
  const std::int64_t close = classes_.back() / 16;
  std::vector<std::int64_t> shaded(classes_.size());
  std::int64_t unlike = 0;
  std::vector<std::int16_t> places(view_.width);
  for (int row = 0; row < view_.height; ++row) {
    read(row, 0, places);
    for (int x = 1; x + 1 < view_.width; ++x) {
      if (places[x] == places[x - 1] || places[x] == places[x + 1]) continue;
      if (std::min({places[x - 1], places[x], places[x + 1]}) < 0) continue;
      const std::int64_t rise = std::int64_t{classes_[places[x]]} - classes_[places[x - 1]];
      const std::int64_t next_rise = std::int64_t{classes_[places[x + 1]]} - classes_[places[x]];
      const bool smooth =
          (rise > 0) == (next_rise > 0) || std::min(std::abs(rise), std::abs(next_rise)) <= close;
      ++(smooth ? shaded[places[x]] : unlike);
    }
  }
  const std::vector<std::int64_t> pixels = counts();
  std::int64_t shaded_pixels = 0;
  int shades = 0;
  int bright_shades = 0;
  for (std::size_t label = 0; label < classes_.size(); ++label) {
    shaded_pixels += shaded[label];
    if (5 * shaded[label] < pixels[label]) continue;
    ++shades;
    if (classes_[label] > classes_.back() / 2) ++bright_shades;
  }
  // Classes 0 to 20 beside a void of 255 are all close by this measure, but only one is bright.
  return shades >= std::ssize(classes_) / 2 && bright_shades >= 2 && shaded_pixels >= 3 * unlike;
}

}  // namespace mendfield::labels
