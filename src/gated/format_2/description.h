// A description of format 2 named a solver for each stage, and left the rest to follow from its stages.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace mendfield::gated::format_2 {

/// Writes out what such a description meant, in the keys of format 3.
void upgrade(nlohmann::json& description);

}  // namespace mendfield::gated::format_2
