#include <algorithm>

#include "mendfield/run.h"

namespace mendfield {

std::string_view to_string(StopReason reason) {
  if (reason == StopReason::converged) return "converged";
  return reason == StopReason::completed ? "completed" : "iteration_limit";
}

std::optional<double> Summary::figure(std::string_view name) const {
  const auto found = std::ranges::find(figures, name, &NamedValue::name);
  return found == figures.end() ? std::nullopt : std::optional(found->value);
}

}  // namespace mendfield
