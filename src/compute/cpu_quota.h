#pragma once

#include <filesystem>
#include <optional>

namespace mendfield::inline compute {

/// How many cores' worth of time this process's control groups allow it, as `docker run --cpus` and
/// Kubernetes set it. Nothing if there is no limit, or no control groups. `root` is where /proc and /sys lie.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace mendfield::inline compute
