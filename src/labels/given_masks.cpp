#include "labels/given_masks.h"

#include <cmath>
#include <limits>
#include <map>

#include "labels/scores.h"

namespace mendfield::labels {
namespace {

/// Adds columns `first` to `end` of row y, which is not above the box's rows.
void extend_box(GridBox& box, int y, int first, int end) {
  if (box.rows() == 0) box = {{0, y, first}, {1, 0, 0}};
  end = std::max(end, box.first[2] + box.width());
  box.first[2] = std::min(box.first[2], first);
  box.size = {1, y + 1 - box.first[1], end - box.first[2]};
}

/// The box of the values for which `wanted` holds, or an empty one.
template <class T, class Predicate>
GridBox box_where(const ImageView& mask, const Predicate& wanted) {
  GridBox box;
  std::vector<T> row(mask.width);
  for (int y = 0; y < mask.height; ++y) {
    read_row(mask, y, 0, row.data());
    std::uint8_t any = 0;
    for (const T value : row) any |= static_cast<std::uint8_t>(wanted(value));
    if (any == 0) continue;
    extend_box(box, y, static_cast<int>(std::find_if(row.begin(), row.end(), wanted) - row.begin()),
               static_cast<int>(row.rend() - std::find_if(row.rbegin(), row.rend(), wanted)));
  }
  return box;
}

ImageView cells_of(const ImageView& view, const GridBox& box) {
  return part_of(view, box.first[1], box.first[2], box.rows(), box.width());
}

/// Sets the support of a soft mask, and checks its values.
void survey_soft_mask(GivenMask& mask) {
  constexpr float kLeastChance = 0.3F;
  const bool logits = mask.form == ScoresAre::logits;
  const float least = logits ? std::log(kLeastChance / (1 - kLeastChance)) : kLeastChance;
  const auto invalid = [logits, unit = mask.unit](float value) { return !is_score(unit * value, logits); };
  mask.support = box_where<float>(mask.view, [&, unit = mask.unit](float value) {
    return static_cast<int>(unit * value > least) + static_cast<int>(invalid(value)) > 0;
  });
  std::vector<float> row(mask.support.width());
  for (int y = 0; y < mask.support.rows(); ++y) {
    read_row(cells_of(mask.view, mask.support), y, 0, row.data());
    const auto bad = std::ranges::find_if(row, invalid);
    if (bad == row.end()) continue;
    refuse("its score is {} at {}{}", *bad,
           describe_pixel(mask.grid(), mask.support.y_of(y),
                          mask.support.first[2] + static_cast<int>(bad - row.begin())),
           std::isfinite(*bad) ? ", which is no probability; are the scores logits or labels?" : "");
  }
}

/// The pixels of one value.
struct ValueRegion {
  GridBox box{};
  std::int64_t area = 0;
  std::int64_t between = 0;  ///< Those that lie strictly between two opposite neighbours, as on a slope.
};

/// Of every value but 0.
using ValueRegions = std::map<std::int32_t, ValueRegion>;

ValueRegions regions_of_values(const ImageView& view, const GridBox& support) {
  ValueRegions regions;
  // A row and its two neighbours, with zeros round the support.
  std::array<std::vector<double>, 3> rows;
  rows.fill(std::vector<double>(support.width() + 2));
  auto& [above, row, below] = rows;
  const auto advance = [&](int y) {
    std::rotate(rows.begin(), rows.begin() + 1, rows.end());
    std::ranges::fill(rows[2], 0);
    if (y < support.rows()) read_row(cells_of(view, support), y, 0, &rows[2][1]);
  };
  advance(0);
  for (int y = 0; y < support.rows(); ++y) {
    advance(y + 1);
    for (int x = 1, end = 1; x <= support.width(); x = end) {
      const double value = row[x];
      if (value != std::floor(value) || std::abs(value) > INT32_MAX) {
        refuse("it is {} at {}, and a label is a whole number of 32 bits", value,
               describe_pixel({view.height, view.width}, support.y_of(y), support.first[2] + x - 1));
      }
      while (end <= support.width() && row[end] == value) ++end;
      if (value == 0) continue;
      ValueRegion& region = regions[static_cast<std::int32_t>(value)];
      extend_box(region.box, support.y_of(y), support.first[2] + x - 1, support.first[2] + end - 1);
      region.area += end - x;
      for (int i = x; i < end; ++i) {
        region.between += static_cast<int>((row[i - 1] - value) * (row[i + 1] - value) < 0 ||
                                           (above[i] - value) * (below[i] - value) < 0);
      }
    }
  }
  return regions;
}

enum class WholeNumbers { soft, instances, unclear };

/// What several values besides 0 are, where the caller has not said.
WholeNumbers meaning_of(const ValueRegions& regions) {
  constexpr std::int64_t kFewValues = 5;
  if (regions.begin()->first < 0) return WholeNumbers::unclear;
  const std::int64_t count = std::ssize(regions);
  const std::int32_t top = regions.rbegin()->first;
  std::int64_t shades = 0;
  std::int64_t pieces = 0;
  for (const auto& [value, region] : regions) {
    shades += static_cast<int>(5 * region.between >= region.area);
    pieces += static_cast<int>(region.area >= 4 && 8 * region.area >= region.box.grid().point_count());
  }
  if (2 * shades >= count) return WholeNumbers::soft;
  const bool reaches_white = (top == UINT8_MAX || top == UINT16_MAX) && count < top;
  if (reaches_white)
    return count > kFewValues && 2 * pieces < count ? WholeNumbers::soft : WholeNumbers::unclear;
  return count <= kFewValues || 4 * pieces >= 3 * count ? WholeNumbers::instances : WholeNumbers::unclear;
}

bool has_several_values(const ImageView& view, const GridBox& support) {
  std::vector<double> row(support.width());
  double only = 0;
  for (int y = 0; y < support.rows(); ++y) {
    read_row(cells_of(view, support), y, 0, row.data());
    for (const double value : row) {
      if (only == 0) only = value;
      if (value != 0 && value != only) return true;
    }
  }
  return false;
}

std::vector<GivenMask> instances_in(const ImageView& view, const ValueRegions& regions) {
  std::vector<GivenMask> masks;
  for (const auto& [id, region] : regions) masks.push_back({view, id, region.box, ScoresAre::labels, true});
  return masks;
}

template <class Work>
void naming_mask(const GivenMask& mask, const Work& work) {
  try {
    work();
  } catch (const InvalidInput& error) {
    refuse("mask {}: {}", mask.id - 1, error.what());
  }
}

/// All masks of whole numbers in one call share a unit, since any one of them may be faint.
void set_units(std::span<GivenMask> masks, bool asked) {
  const auto is_whole_and_soft = [](const GivenMask& mask) {
    return mask.form == ScoresAre::probabilities && !is_floating(mask.view.type);
  };
  float top = 0;
  for (const GivenMask& mask : masks) {
    if (is_whole_and_soft(mask)) top = std::max(top, largest_value(mask.view));
  }
  for (GivenMask& mask : masks) {
    if (!is_whole_and_soft(mask)) continue;
    mask.unit = probability_unit(mask.view.type, top);
    require(asked || top * mask.unit > 0.5F,
            "the masks are whole numbers up to {}, and as shares of {:.0f} all would be empty; give floats "
            "from 0 "
            "to 1, or set scores_are (--scores-are) to labels for an instance map, or to probabilities",
            top, 1 / mask.unit);
  }
}

}  // namespace

Image<float> GivenMask::read(const GridBox& cells) const {
  constexpr float kLeastLogit = -1e30F;  // It keeps interpolation finite.
  Image<float> scores(cells.rows(), cells.width());
  std::vector<double> row(cells.width());
  for (int y = 0; y < cells.rows(); ++y) {
    read_row(cells_of(view, cells), y, 0, row.data());
    std::ranges::transform(row, scores.row(y), [&](double value) {
      if (form != ScoresAre::labels) return std::max(unit * static_cast<float>(value), kLeastLogit);
      return (in_instance_map ? value == id : value != 0) ? 1.0F : 0.0F;
    });
  }
  return scores;
}

Image<std::int32_t> GivenMask::read_hard(const GridBox& cells) const {
  const float even = form == ScoresAre::logits ? 0 : 0.5F;
  Image<std::int32_t> inside(cells.rows(), cells.width());
  std::ranges::transform(read(cells).elements(), inside.row(0),
                         [&](float score) { return score > even ? 1 : 0; });
  return inside;
}

std::vector<GivenMask> read_given_masks(Job& job, std::span<const ImageView> views,
                                        std::optional<ScoresAre> scores_are) {
  std::vector<GivenMask> masks;
  std::vector<std::size_t> several_valued;
  for (const ImageView& view : views) {
    GivenMask& mask = masks.emplace_back(GivenMask{view, static_cast<std::int32_t>(masks.size() + 1)});
    naming_mask(mask, [&] {
      require_label_array("it", view);
      require(view.channels == 1, "it has {} channels, and must have one", view.channels);
    });
    mask.form = scores_are_of(view.type, {.scores_are = scores_are});
    if (mask.form != ScoresAre::labels) continue;
    const auto is_set = [](auto value) { return value != 0; };
    mask.support = view.type == ElementType::uint8 ? box_where<std::uint8_t>(view, is_set)
                                                   : box_where<float>(view, is_set);
    if ((!scores_are || views.size() == 1) && has_several_values(view, mask.support))
      several_valued.push_back(masks.size() - 1);
  }

  // One mask that is plainly soft speaks for the others.
  bool soft = false;
  for (const std::size_t number : several_valued) {
    const GivenMask& mask = masks[number];
    ValueRegions regions;
    naming_mask(mask, [&] { regions = regions_of_values(mask.view, mask.support); });
    const WholeNumbers meaning = scores_are ? WholeNumbers::instances : meaning_of(regions);
    if (meaning == WholeNumbers::instances && views.size() == 1) {
      if (!scores_are) job.assume("The mask is a map of {} instances.", regions.size());
      return instances_in(mask.view, regions);
    }
    soft = meaning == WholeNumbers::soft;
    if (soft) break;
  }
  if (!several_valued.empty() && !soft) {
    refuse(
        "mask {} has several values besides 0; set scores_are (--scores-are) to probabilities or logits if "
        "it is "
        "soft, or give it alone and as labels if it is an instance map",
        several_valued[0]);
  }
  for (const std::size_t number : several_valued) masks[number].form = ScoresAre::probabilities;
  set_units(masks, scores_are.has_value());
  for (GivenMask& mask : masks) {
    if (mask.form != ScoresAre::labels) naming_mask(mask, [&] { survey_soft_mask(mask); });
  }
  return masks;
}

}  // namespace mendfield::labels
