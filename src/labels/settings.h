// The one list of LabelSettings' fields, for checking, storing, searching, flags and bindings.
#pragma once

#include <array>

#include "core/model_contents.h"
#include "mendfield/labels.h"

namespace mendfield::labels {

struct SettingField {
  const char* name;
  double LabelSettings::*member;
  double least;
  double most;
  const char* help;
};

inline constexpr const char* kDefaultModel = "border_net";

inline constexpr std::array<SettingField, 12> kSettingFields = {{
    {"softness", &LabelSettings::softness, 0, 1e4, "How unsure the scores' borders are, in pixels"},
    {"doubt", &LabelSettings::doubt, 1e-9, 10, "Added to every probability"},
    {"balance", &LabelSettings::balance, 0, 2, "How far small classes are favoured"},
    {"smooth_width", &LabelSettings::smooth_width, 0.1, 1e4, "Of the kernel on position alone, in pixels"},
    {"smooth_weight", &LabelSettings::smooth_weight, 0, 1e4, "Of that kernel"},
    {"position_width", &LabelSettings::position_width, 0.1, 1e6,
     "Of the colour and depth kernels, in pixels"},
    {"color_width", &LabelSettings::color_width, 1e-4, 1e4, "As a share of the guide's range"},
    {"color_weight", &LabelSettings::color_weight, 0, 1e4, "Of the colour kernel"},
    {"contrast", &LabelSettings::contrast, 0, 1, "The share of that weight that nearness takes back"},
    {"geodesic", &LabelSettings::geodesic, 0, 100, "How much longer paths across edges are; try 1"},
    {"depth_width", &LabelSettings::depth_width, 1e-3, 1e4, "As a share of the depth"},
    {"depth_weight", &LabelSettings::depth_weight, 0, 1e4, "Of the depth kernel"},
}};

/// Throws InvalidInput, naming the setting, unless the value is within its range.
void set_setting(const SettingField& field, double value, LabelSettings& settings);

/// `settings` with those of `changes` that are set.
LabelSettings with_changes(LabelSettings settings, const LabelSettings& changes);

void store_settings(const LabelSettings& settings, ModelContents& contents);
LabelSettings stored_settings(const ModelContents& contents);

/// For comparing settings.
std::array<double, kSettingFields.size()> setting_values(const LabelSettings& settings);

}  // namespace mendfield::labels
