// Reads and checks a field's arrays on the GPU. Only .cu files include this.
#pragma once

#include "compute/device_rows.h"
#include "gauss/tiling.h"

namespace mendfield::crf {

/// -U, with -inf in the padding.
DeviceBuffer<Quad> read_logits(const gauss::Tiling& tiling, const DeviceImage& energies);
/// The logits of a unary that is 0.
void write_zero_logits(int count, int labels, Rows logits);

Rows read_probabilities(const gauss::Tiling& tiling, std::string_view name, const ImageView& view, int labels,
                        DeviceBuffer<Quad>& buffer);

/// A label or -1 for each point.
DeviceBuffer<int> read_clamps(const gauss::Tiling& tiling, const DeviceImage& image, int labels);

}  // namespace mendfield::crf
