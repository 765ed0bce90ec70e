// A user's depth map as floats in its own unit, with NaN where it is unknown.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "mendfield/image.h"

namespace mendfield::depth {

struct ValueRange {
  std::int64_t known = 0;
  float least = 0;
  float most = 0;
};

class DepthMap {
 public:
  /// `invalid` is as in DepthOptions. Throws InvalidInput unless `view` is a depth map.
  void read(std::string_view name, const ImageView& view,
            const std::optional<std::vector<double>>& invalid = {});

  /// Of the known values.
  ValueRange range();

  Image<float> values;

 private:
  void require_equal_channels(std::string_view name, const ImageView& view);

  std::vector<ValueRange> row_ranges_;
};

/// Gives each NaN the value of a nearest known pixel, by city-block distance.
void fill_nearest(Image<float>& values);

}  // namespace mendfield::depth
