// Which frames of a folder follow each other in time.
#pragma once

#include "cli/frames.h"

namespace mendfield::cli {

/// The frames' indices, in natural order: 9.png comes before 10.png. The frames of one folder are a sequence,
/// and so are those that each have a folder to themselves below one parent.
std::vector<std::vector<std::size_t>> sequences_of(const FrameList& frames);

}  // namespace mendfield::cli
