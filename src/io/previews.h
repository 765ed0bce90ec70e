// Pictures of what the Fields of Experts and the gated field take and give.
#pragma once

#include "io/sheet.h"
#include "mendfield/field.h"
#include "mendfield/restore.h"

namespace mendfield {

/// The photo if there is one, the measurements, the result, and its standard deviation if it has one.
Picture preview_depth(const ImageView& depth, const ImageView& color, const DepthOptions& options,
                      const DepthResult& result);

/// The input, the result and its standard deviation.
Picture preview_restoration(const ImageView& image, const RestoreOptions& options,
                            const RestoreResult& result);

Picture preview_sample(const FieldSample& sample);

/// Each expert's filters, beside its energy -log phi(r).
Picture preview_experts(std::span<const Expert> experts);

/// Each array of floats in the model, with its first axis down and the others across.
Picture preview_arrays(const Model& model);

}  // namespace mendfield
