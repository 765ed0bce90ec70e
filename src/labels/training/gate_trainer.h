// Gradient descent on a gate, its classes' biases and their compatibility.
#pragma once

#include "labels/training/patches.h"

namespace mendfield::labels {

/// Returns `start` with its gate trained. A gate that is not `fresh` takes small steps and stays near its
/// start, since a few examples would otherwise undo what many have taught it.
LabelModel train_gate(Job& job, const LabelModel& start, std::span<Patch* const> patches, int steps,
                      bool fresh);

}  // namespace mendfield::labels
