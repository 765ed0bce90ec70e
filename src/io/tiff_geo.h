// A GeoTIFF's tags. They are carried over as they are, and never interpreted beyond the size of a pixel.
#pragma once

#include "io/tiff_file.h"
#include "mendfield/io.h"

namespace mendfield::io {

/// Of the current page.
Georeference read_geo_tags(const Tiff& tiff);

/// For an image that covers the same ground with this many pixels.
void write_geo_tags(const Tiff& tiff, Georeference place, int height, int width);

}  // namespace mendfield::io
