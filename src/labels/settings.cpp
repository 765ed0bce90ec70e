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

LabelSettings labels::stored_settings(const ModelContents& contents) {
  contents.require_kind("labels", "label refinement");
  LabelSettings settings;
  for (const auto& field : kSettingFields) settings.*field.member = contents.get<double>(field.name, {1})[0];
  check_settings(settings);
  return settings;
}

void labels::start_from(const LabelSettings& settings, LabelTrainingOptions& options) {
  options.start = settings;
  if (options.new_gate) return;
  const auto contents = std::make_shared<ModelContents>("labels");
  if (options.model) contents->tensors = options.model->contents().tensors;
  store_settings(settings, *contents);
  options.model = Model(contents);
}

std::array<double, labels::kSettingFields.size()> labels::setting_values(const LabelSettings& settings) {
  std::array<double, kSettingFields.size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = settings.*kSettingFields[i].member;
  return values;
}

LabelSettings label_settings_of(const Model& model) { return labels::stored_settings(model.contents()); }

}  // namespace mendfield
