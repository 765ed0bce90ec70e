// Adapts a model's border network to a few examples.
#pragma once

#include "labels/training/examples.h"

namespace mendfield::labels {

/// Whether the model has a network, and every example is one that it would refine.
bool adapts_network(const LabelModel& model, const Examples& examples);

/// Takes small steps, since a few examples would otherwise undo what many have taught it.
LabelModel with_adapted_network(Job& job, LabelModel model, const Examples& examples, int steps);

}  // namespace mendfield::labels
