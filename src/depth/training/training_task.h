// Spoils a crop as sensors do, so that the gated field can learn to restore it.
#pragma once

#include "depth/training/training_crop.h"
#include "linear/measurements.h"

namespace mendfield::depth {

enum class Task { holes, sparse, coarse, noise };

/// The i-th of a cycle of 16 tasks, so that each batch has the same mix.
Task task_of(std::int64_t i);

/// Makes the measurements, of which at least one is known. It scales the crop's cost so that tasks weigh
/// alike, and may take away its photo.
void pose_task(Task task, Random& random, Crop& crop, linear::Measurements& measured);

}  // namespace mendfield::depth
