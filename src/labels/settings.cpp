#include "labels/settings.h"

#include <fmt/format.h>

namespace mendfield {

void labels::check_settings(const LabelSettings& settings) {
  for (const auto& field : kSettingFields) {
    const double value = settings.*field.member;
    require(value >= field.least && value <= field.most, "{} is {}, and must be in [{:g}, {:g}]", field.name,
            value, field.least, field.most);
  }
}

void labels::store_settings(const LabelSettings& settings, ModelContents& contents) {
  for (const auto& field : kSettingFields) {
    contents.put<double>(field.name, {1}, {&(settings.*field.member), 1});
    contents.settings[field.name] = fmt::format("{:.4g}", settings.*field.member);
  }
}

LabelSettings label_settings_of(const Model& model) {
  model.contents().require_kind("labels", "label refinement");
  LabelSettings settings;
  for (const auto& field : labels::kSettingFields) {
    settings.*field.member = model.contents().get<double>(field.name, {1})[0];
  }
  labels::check_settings(settings);
  return settings;
}

}  // namespace mendfield
