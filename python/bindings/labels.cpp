// Label refinement.
#include <nanobind/stl/map.h>

#include "bindings/support.h"
#include "labels/settings.h"

namespace mendfield::python {
namespace {

using NamedSettings = std::map<std::string, double>;

NamedSettings named_settings(const std::optional<Model>& model) {
  const LabelSettings settings = model ? label_settings_of(*model) : LabelSettings();
  NamedSettings named;
  for (const auto& field : labels::kSettingFields) named[field.name] = settings.*field.member;
  return named;
}

LabelSettings settings_from(const NamedSettings& named) {
  LabelSettings settings;
  for (const auto& field : labels::kSettingFields) settings.*field.member = named.at(field.name);
  return settings;
}

void bind_label_options(nb::module_& module) {
  nb::enum_<ScoresAre>(module, "ScoresAre")
      .value("labels", ScoresAre::labels)
      .value("probabilities", ScoresAre::probabilities)
      .value("logits", ScoresAre::logits);
  nb::class_<LabelSettings>(module, "LabelSettings").def_static("from_names", settings_from);
  nb::class_<LabelInputOptions>(module, "LabelInputOptions")
      .def(nb::init<>())
      .def_rw("scores_are", &LabelInputOptions::scores_are, or_none())
      .def_rw("ignore", &LabelInputOptions::ignore, or_none())
      .def_rw("scribbles", &LabelInputOptions::scribbles, or_none())
      .def_rw("kind", &LabelInputOptions::kind)
      .def_rw("slices", &LabelInputOptions::slices)
      .def_rw("spacing", &LabelInputOptions::spacing);
  nb::class_<LabelOptions>(module, "LabelOptions")
      .def(nb::init<>())
      .def_rw("input", &LabelOptions::input)
      .def_rw("depth", &LabelOptions::depth, keeps_view())
      .def_rw("settings", &LabelOptions::settings, or_none())
      .def_rw("iterations", &LabelOptions::iterations)
      .def_rw("run", &LabelOptions::run);
  nb::class_<LabelExample>(module, "LabelExample")
      .def(nb::init<ImageView, ImageView, ImageView, ImageView, LabelInputOptions>(), nb::keep_alive<1, 2>(),
           nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>());
  nb::class_<LabelTrainingOptions>(module, "LabelTrainingOptions")
      .def(nb::init<>())
      .def_rw("start", &LabelTrainingOptions::start)
      .def_rw("rounds", &LabelTrainingOptions::rounds)
      .def_rw("run", &LabelTrainingOptions::run);
}

}  // namespace

void bind_labels(nb::module_& module) {
  bind_label_options(module);
  module.def("label_settings", named_settings, nb::arg("model").none());
  module.def(
      "refine_labels", [](const ImageView& scores, const ImageView& color, const LabelOptions& options) {
        LabelResult result = without_gil([&] { return refine_labels(scores, color, options); });
        return std::tuple(to_numpy(std::move(result.labels)).value(),
                          to_numpy(std::move(result.probabilities)).value(), result.classes, result.summary);
      });
  module.def(
      "train_labels",
      [](const std::vector<LabelExample>& examples, const LabelTrainingOptions& options) {
        return train_labels(examples, options);
      },
      nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace mendfield::python
