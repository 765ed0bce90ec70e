// Pictures of what the Fields of Experts and the gated field take and give.
#pragma once

#include "mendfield/field.h"
#include "mendfield/restore.h"
#include "preview/sheet.h"

namespace mendfield::preview {

/// The photo if there is one, the measurements, the result, and its standard deviation if it has one.
io::Picture preview_depth(const ImageView& depth, const ImageView& color, const DepthOptions& options,
                          const DepthResult& result);

/// The input, the result and its standard deviation.
io::Picture preview_restoration(const ImageView& image, const RestoreOptions& options,
                                const RestoreResult& result);

io::Picture preview_sample(const FieldSample& sample);

/// Each expert's filters, beside its energy -log phi(r).
io::Picture preview_experts(std::span<const Expert> experts);

/// Each array of floats in the model, with its first axis down and the others across.
io::Picture preview_arrays(const Model& model);

}  // namespace mendfield::preview
