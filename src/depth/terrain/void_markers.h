// Which heights mean unknown, if nobody says. 0 and negatives are heights like any other.
#pragma once

#include <vector>

#include "mendfield/image.h"

namespace mendfield::depth::terrain {

/// The customary markers, such as -9999 and -32768, that lie far beyond all other values of the map.
std::vector<double> void_markers(const ImageView& heights);

}  // namespace mendfield::depth::terrain
