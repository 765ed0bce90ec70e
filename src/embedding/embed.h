// The steps of landmark MDS that `embed` and `isomap` share.
#pragma once

#include "compute/job.h"
#include "mendfield/embedding.h"

namespace mendfield::embedding {

/// Checks `options`, and returns their landmarks or draws some.
std::vector<std::int64_t> choose_landmarks(const Job& job, std::int64_t count, const EmbedOptions& options);

/// Fills in all of `result` but its summary and `landmarks`, which it reads. `dissimilarity` gets the
/// landmark's number among the landmarks as `from`.
void embed_by_landmarks(Job& job, const PointGrid& grid, const Dissimilarity& dissimilarity,
                        const EmbedOptions& options, Embedding& result);

}  // namespace mendfield::embedding
