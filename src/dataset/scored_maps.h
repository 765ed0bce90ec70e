// The files that `evaluate` compares, each as one plane, whichever command wrote them.
#pragma once

#include <functional>

#include "mendfield/io.h"
#include "mendfield/volume.h"

namespace mendfield::dataset {

struct ScoredMap {
  std::filesystem::path path{};
  Array pixels{};                     ///< A volume's slices, or a stack's masks, lie one below the other.
  std::vector<std::int64_t> shape{};  ///< As the file has it, without leading axes of one element.
  std::vector<Rgb> palette{};
  std::optional<VolumeGeometry> geometry{};
};

/// Reads NIfTI, NPZ, and an NPY that is no image. Any other file goes to `read_image`.
ScoredMap read_scored_map(const std::filesystem::path& path, const std::function<ImageFile()>& read_image);

/// Throws InvalidInput if the two have other shapes, or lie in other places.
void require_comparable(const ScoredMap& map, const ScoredMap& truth);

/// If either is a picture of colours, both get one number for each colour. A grey's number is its level.
void number_colors(ScoredMap& result, ScoredMap& truth);

/// If one is a mask of 0 and 1 and the other of 0 and 255, the result gets the truth's two values.
void match_masks(ScoredMap& result, const ScoredMap& truth);

}  // namespace mendfield::dataset
