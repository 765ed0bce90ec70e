// Thrust's algorithms on the job's stream, for device code. They are compiled once, since that takes long.
#pragma once

#include <cstdint>

#include "compute/address.h"

namespace mendfield::inline compute {

/// Ascending. Equal keys keep their order.
void sort_by_key(Address<std::uint64_t> keys, Address<int> values, int count);

/// Replaces each value by the sum of it and all before it.
void running_sum(Address<std::uint64_t> values, int count);

}  // namespace mendfield::inline compute
