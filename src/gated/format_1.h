// Gated models of format 1 had no description: all but the arms of their gates was fixed.
#pragma once

#include <string>

#include "core/model_contents.h"

namespace mendfield::gated {

/// The description that such a model would have had.
std::string describe_format_1(const ModelContents& contents);

}  // namespace mendfield::gated
