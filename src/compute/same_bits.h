// std::bit_cast for kernels of any device.
#pragma once

#include <cstring>

#include "compute/address.h"

namespace mendfield::inline compute {

template <class To, class From>
MENDFIELD_ANYWHERE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

}  // namespace mendfield::inline compute
