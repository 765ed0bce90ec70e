#pragma once

#include <span>

#include "compute/job.h"
#include "shape/mask_set.h"
#include "shape/network.h"

namespace mendfield::shape {

/// Learns to fill holes that it cuts in the masks `among`.
Network train_network(Job& job, const MaskSet& masks, std::span<const int> among, int steps);

}  // namespace mendfield::shape
