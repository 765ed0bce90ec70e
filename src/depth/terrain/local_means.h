// Means of scattered samples around each place, from as wide a neighbourhood as it takes.
#pragma once

#include <span>

#include "mendfield/image.h"

namespace mendfield::depth::terrain {

struct Pooling {
  int halvings = 0;    ///< The narrowest neighbourhood is about 2^halvings pixels wide.
  float borrowed = 1;  ///< The next wider neighbourhood's mean counts as this many samples.
};

/// Each pixel of `sums` has the sums of some values, and then their count. The result has the means, with
/// `prior` as the widest. It lacks the count's channel.
Image<float> local_means(const Image<float>& sums, std::span<const float> prior, Pooling pooling);

}  // namespace mendfield::depth::terrain
