// Labels that lie far apart never compete. In a map of many, such as a thousand cells, they share a few
// channels, as the countries of an atlas share colours, and so the cost follows the pixels.
#pragma once

#include "labels/label_map.h"
#include "mendfield/labels.h"

namespace mendfield::labels {

/// The grid is cut into blocks. Within the 3 x 3 (x 3) blocks round any one, a channel stands for one class.
class SharedChannels {
 public:
  /// None if the classes are few or lie too close together, or if some pixel is far from all of them.
  static std::optional<SharedChannels> find(const LabelMap& map, const PointGrid& grid);

  [[nodiscard]] int count() const { return static_cast<int>(places_.size()); }
  /// `place` counts among the map's classes.
  [[nodiscard]] std::int16_t channel_of(int place) const { return channels_[place]; }
  /// The place of the class that a channel stands for at a cell of the map, or -1 if none is near.
  [[nodiscard]] std::int16_t place_of(int channel, const Triple& cell) const {
    return places_[channel][block_of(cell)];
  }

 private:
  SharedChannels(const PointGrid& grid, int side);

  [[nodiscard]] int block_of(const Triple& cell) const {
    return (cell[0] / side_ * blocks_.height + cell[1] / side_) * blocks_.width + cell[2] / side_;
  }
  /// For each class, the blocks that hold it or are next to one that does.
  [[nodiscard]] std::vector<std::vector<int>> blocks_near_classes(const LabelMap& map,
                                                                  const PointGrid& grid) const;

  int side_;
  PointGrid blocks_;
  std::vector<std::int16_t> channels_;
  std::vector<std::vector<std::int16_t>> places_;  ///< For each channel and block.
};

/// The probabilities are those of each pixel's few likeliest classes if `likeliest` is not empty.
struct CompactLabelResult : LabelResult {
  /// Places in `classes`, the likeliest first. Entries that are left over have the probability 0.
  Image<std::int16_t> likeliest{};
};

/// As `refine_labels`, but without the array of pixels x classes where labels have shared channels.
CompactLabelResult refine_labels_compactly(const ImageView& scores, const ImageView& color,
                                           const LabelOptions& options);

}  // namespace mendfield::labels
