// Smooth fields over an image, stored as one value for each square cell of pixels.
#pragma once

#include "mendfield/image.h"

namespace mendfield::depth {

inline int cell_count(int pixels, int cell) { return (pixels + cell - 1) / cell; }

/// Row y of the field, interpolated linearly between the cells' centres. `cell` is a multiple of 8, and
/// up to three values past `width` are written too.
void spread_row(const Image<float>& grid, int cell, int y, int width, float* row);

/// Each cell becomes a sum of all, in which one at a city-block distance d weighs in proportion to decay^d.
void blur_cells(Image<float>& grid, float decay);

}  // namespace mendfield::depth
