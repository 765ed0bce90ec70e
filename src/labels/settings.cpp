#include "labels/settings.h"

#include <fmt/format.h>

#include <cmath>

namespace mendfield {

void labels::set_setting(const SettingField& field, double value, LabelSettings& settings) {
  require(value >= field.least && value <= field.most, "{} is {}, and must be in [{:g}, {:g}]", field.name,
          value, field.least, field.most);
  settings.*field.member = value;
}

LabelSettings labels::with_changes(LabelSettings settings, const LabelSettings& changes) {
  for (const auto& field : kSettingFields) {
    if (!std::isnan(changes.*field.member)) set_setting(field, changes.*field.member, settings);
  }
  return settings;
}

void labels::store_settings(const LabelSettings& settings, ModelContents& contents) {
  for (const auto& field : kSettingFields) {
    contents.put<double>(field.name, {1}, {&(settings.*field.member), 1});
    contents.settings[field.name] = fmt::format("{:.4g}", settings.*field.member);
  }
}

LabelSettings labels::stored_settings(const ModelContents& contents) {
  contents.require_kind("labels", "label refinement");
  LabelSettings settings;
  for (const auto& field : kSettingFields)
    set_setting(field, contents.get<double>(field.name, {1})[0], settings);
  return settings;
}

std::array<double, labels::kSettingFields.size()> labels::setting_values(const LabelSettings& settings) {
  std::array<double, kSettingFields.size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = settings.*kSettingFields[i].member;
  return values;
}

LabelSettings label_settings_of(const Model& model) { return labels::stored_settings(model.contents()); }

}  // namespace mendfield
