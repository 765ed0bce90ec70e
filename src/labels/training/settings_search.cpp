#include "labels/training/settings_search.h"

#include <cmath>

namespace mendfield::labels {
namespace {

/// Half the pooled mean IoU, and half the mean of each example's own, which no single large object can sway.
double objective_of(std::span<const evaluate::Overlaps> overlaps) {
  double own = 0;
  for (const evaluate::Overlaps& one : overlaps)
    own += pooled_iou({&one, 1}) / static_cast<double>(overlaps.size());
  return (pooled_iou(overlaps) + own) / 2;
}

bool is_searched(std::string_view name, const Examples& examples, bool has_gate) {
  if (name.starts_with("depth") &&
      std::ranges::none_of(examples, [](const auto* one) { return one->input.has_depth(); })) {
    return false;
  }
  return !has_gate || name == "softness" || name == "position_width" || name == "color_width" ||
         name == "depth_width";
}

}  // namespace

LabelSettings search_settings(Job& job, const Examples& examples, const LabelModel& start, int rounds,
                              Judge& judge) {
  constexpr int kLongestRun = 4;
  const bool has_gate = start.gate.has_value();
  // A smaller gain is more likely chance than not, or one that learning the gate would bring too.
  const double least_gain = has_gate ? 3e-3 : 3e-4;
  LabelSettings best = start.settings;
  std::int64_t step = 0;
  const auto improves = [&](const SettingField& field, double factor) {
    job.report("searching", step, rounds * std::ssize(kSettingFields));
    LabelSettings trial = best;
    trial.*field.member = std::clamp(best.*field.member * factor, field.least, field.most);
    const double gain =
        objective_of(judge.overlaps(examples, trial)) - objective_of(judge.overlaps(examples, best));
    if (gain >= least_gain) best = trial;
    return gain >= least_gain;
  };
  for (int round = 0; round < rounds; ++round) {
    const double factor = std::pow(2, std::pow(0.7, round));
    const LabelSettings before = best;
    for (const SettingField& field : kSettingFields) {
      ++step;
      if (!is_searched(field.name, examples, has_gate)) continue;
      int moves = 0;
      while (moves < kLongestRun && improves(field, factor)) ++moves;
      if (moves > 0) continue;
      while (moves < kLongestRun && improves(field, 1 / factor)) ++moves;
    }
    if (has_gate && setting_values(best) == setting_values(before)) break;
  }
  return best;
}

}  // namespace mendfield::labels
