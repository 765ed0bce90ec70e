#include "crf/classes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/parallel.h"
#include "compute/scratch.h"
#include "core/check.h"
#include "core/elements.h"

namespace mendfield::crf {

void collect_classes(std::string_view name, const ImageView& labels, std::optional<std::int64_t> skipped,
                     std::size_t most, std::vector<std::int32_t>& classes) {
  require_image(name, labels);
  require(labels.channels == 1, "{} is not a label image: it has {} channels", name, labels.channels);
  std::vector<double> row(labels.width);
  for (int y = 0; y < labels.height; ++y) {
    read_row(labels, y, 0, row.data());
    for (int x = 0; x < labels.width; ++x) {
      const double value = row[x];
      if ((x > 0 && value == row[x - 1]) || (skipped && value == static_cast<double>(*skipped))) continue;
      require(value == std::clamp<double>(std::floor(value), INT32_MIN, INT32_MAX),
              "{} is not a label image: {} at row {}, column {} is no 32-bit whole number", name, value, y,
              x);
      const auto place = std::ranges::lower_bound(classes, value);
      if (place != classes.end() && *place == value) continue;
      require(classes.size() < most, "{} is not a label image: there are more than {} different values", name,
              most);
      classes.insert(place, static_cast<std::int32_t>(value));
    }
  }
}

template <class Index>
Image<Index> number_classes(const ImageView& labels, std::span<const std::int32_t> classes, Index other) {
  const auto place_of = [&](double value) {
    const auto place = std::ranges::lower_bound(classes, value);
    return place != classes.end() && *place == value ? static_cast<Index>(place - classes.begin()) : other;
  };
  Image<Index> numbered(labels.height, labels.width);
  if (labels.type == ElementType::uint8) {
    std::array<Index, 256> table{};
    for (std::size_t value = 0; value < table.size(); ++value)
      table[value] = place_of(static_cast<double>(value));
    parallel_rows(labels.height, labels.width, [&](int y) {
      read_row(labels, y, 0, numbered.row(y));
      for (Index& value : std::span(numbered.row(y), labels.width)) value = table[value];
    });
    return numbered;
  }
  Scratch<double> scratch(labels.width);
  parallel_rows(labels.height, labels.width, [&](int y) {
    double* row = scratch.mine();
    Index* out = numbered.row(y);
    read_row(labels, y, 0, row);
    for (int x = 0; x < labels.width; ++x)
      out[x] = x > 0 && row[x] == row[x - 1] ? out[x - 1] : place_of(row[x]);
  });
  return numbered;
}

template Image<std::uint8_t> number_classes(const ImageView&, std::span<const std::int32_t>, std::uint8_t);
template Image<std::int16_t> number_classes(const ImageView&, std::span<const std::int32_t>, std::int16_t);

}  // namespace mendfield::crf
