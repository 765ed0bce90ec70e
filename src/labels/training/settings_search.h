// The lattice gives no derivative by a kernel's width, so settings are fitted by a search on their
// logarithms.
#pragma once

#include "labels/training/examples.h"

namespace mendfield::labels {

/// Under a gate, which sets the weights itself, only the widths are searched. `judge` has the start's gate.
LabelSettings search_settings(Job& job, const Examples& examples, const LabelModel& start, int rounds,
                              Judge& judge);

}  // namespace mendfield::labels
