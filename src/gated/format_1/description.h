// Gated models of format 1 had no description: all but the arms of their gates was fixed.
#pragma once

#include <memory>

#include "core/model_contents.h"

namespace mendfield::gated::format_1 {

/// The same model as one of format 2, with the description that it would have had, and gates of its own for
/// coarse measurements.
std::shared_ptr<const ModelContents> upgrade(const ModelContents& contents);

}  // namespace mendfield::gated::format_1
