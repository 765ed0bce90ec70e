// The options that an output was made with. A later run over the same folder compares them with its own.
#pragma once

#include "cli/command.h"
#include "cli/frames.h"

namespace mendfield::cli {

std::uint32_t checksum_of_file(const std::filesystem::path& path);

/// One line for each given option that can change a result, sorted. A file is named by a checksum of its
/// content and a folder by its path from the outputs, so a project can move.
std::string recipe_of(const std::vector<GivenOption>& options, const Files& files);

/// Such as "with --noise 5, not --noise 2", or "without --kind disparity".
std::string describe_change(const std::string& before, const std::string& now);

}  // namespace mendfield::cli
