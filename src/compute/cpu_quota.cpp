#include "compute/cpu_quota.h"

#include <algorithm>
#include <fstream>
#include <string>

namespace mendfield::inline compute {
namespace {

/// Version 2 writes "quota period" or "max period". Version 1 has a file for each, and -1 for no limit.
std::optional<double> quota_of_group(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const std::filesystem::path& root) {
  std::optional<double> least;
  std::ifstream memberships(root / "proc/self/cgroup");
  // Each line is "number:controllers:group". Version 2 names no controller.
  for (std::string number, controllers, name; std::getline(memberships, number, ':') &&
                                              std::getline(memberships, controllers, ':') &&
                                              std::getline(memberships, name);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const auto mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    // A parent's limit binds too. A container may see only its own group, which is then the mount itself.
    for (auto group = std::filesystem::path(name).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of_group(mount / group)) least = std::min(*quota, least.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace mendfield::inline compute
