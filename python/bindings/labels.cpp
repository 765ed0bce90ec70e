// Label refinement.
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>

#include "bindings/support.h"
#include "labels/layout.h"
#include "labels/settings.h"
#include "labels/shared_channels.h"
#include "mendfield/mask_training.h"

namespace mendfield::python {
namespace {

using NamedSettings = std::map<std::string, double>;

NamedSettings named_settings(const std::optional<Model>& model) {
  const LabelSettings settings = label_settings_of(model ? *model : load_model(labels::kDefaultModel));
  NamedSettings named;
  for (const auto& field : labels::kSettingFields) named[field.name] = settings.*field.member;
  return named;
}

LabelSettings settings_from(const NamedSettings& named) {
  LabelSettings settings;
  for (const auto& field : labels::kSettingFields) {
    if (named.contains(field.name)) labels::set_setting(field, named.at(field.name), settings);
  }
  return settings;
}

void bind_label_options(nb::module_& module) {
  nb::enum_<ScoresAre>(module, "ScoresAre")
      .value("labels", ScoresAre::labels)
      .value("probabilities", ScoresAre::probabilities)
      .value("logits", ScoresAre::logits);
  nb::enum_<Padding>(module, "Padding")
      .value("none", Padding::none)
      .value("end", Padding::end)
      .value("centre", Padding::centre);
  nb::class_<LabelSettings>(module, "LabelSettings").def_static("from_names", settings_from);
  nb::class_<LabelInputOptions>(module, "LabelInputOptions")
      .def(nb::init<>())
      .def_rw("scores_are", &LabelInputOptions::scores_are, or_none())
      .def_rw("ignore", &LabelInputOptions::ignore, or_none())
      .def_rw("scribbles", &LabelInputOptions::scribbles, or_none())
      .def_rw("kind", &LabelInputOptions::kind)
      .def_rw("slices", &LabelInputOptions::slices)
      .def_rw("color_slices", &LabelInputOptions::color_slices, or_none())
      .def_rw("padding", &LabelInputOptions::padding, or_none())
      .def_rw("spacing", &LabelInputOptions::spacing);
  nb::class_<LabelOptions>(module, "LabelOptions")
      .def(nb::init<>())
      .def_rw("input", &LabelOptions::input)
      .def_rw("depth", &LabelOptions::depth, keeps_view())
      .def_rw("model", &LabelOptions::model, or_none())
      .def_rw("probabilities", &LabelOptions::probabilities)
      .def_rw("settings", &LabelOptions::settings, or_none())
      .def_rw("iterations", &LabelOptions::iterations)
      .def_rw("run", &LabelOptions::run);
  nb::class_<MaskOptions>(module, "MaskOptions")
      .def(nb::init<>())
      .def_rw("scores_are", &MaskOptions::scores_are, or_none())
      .def_rw("alpha", &MaskOptions::alpha)
      .def_rw("boxes", &MaskOptions::boxes, or_none())
      .def_rw("padding", &MaskOptions::padding, or_none())
      .def_rw("model", &MaskOptions::model, or_none())
      .def_rw("settings", &MaskOptions::settings, or_none())
      .def_rw("iterations", &MaskOptions::iterations)
      .def_rw("run", &MaskOptions::run);
  nb::class_<LabelExample>(module, "LabelExample")
      .def(nb::init<ImageView, ImageView, ImageView, ImageView, LabelInputOptions, double>(),
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>());
  nb::class_<LabelTrainingOptions>(module, "LabelTrainingOptions")
      .def(nb::init<>())
      .def_rw("start", &LabelTrainingOptions::start)
      .def_rw("model", &LabelTrainingOptions::model, or_none())
      .def_rw("steps", &LabelTrainingOptions::steps)
      .def_rw("folds", &LabelTrainingOptions::folds)
      .def_rw("new_gate", &LabelTrainingOptions::new_gate)
      .def_rw("rounds", &LabelTrainingOptions::rounds)
      .def_rw("run", &LabelTrainingOptions::run);
  nb::class_<MaskTrainingOptions>(module, "MaskTrainingOptions")
      .def(nb::init<>())
      .def_rw("start", &MaskTrainingOptions::start, or_none())
      .def_rw("steps", &MaskTrainingOptions::steps)
      .def_rw("batch", &MaskTrainingOptions::batch)
      .def_rw("learning_rate", &MaskTrainingOptions::learning_rate)
      .def_rw("pasted", &MaskTrainingOptions::pasted)
      .def_rw("checkpoint", &MaskTrainingOptions::checkpoint)
      .def_rw("run", &MaskTrainingOptions::run);
}

void bind_layout(nb::module_& module) {
  using labels::Layout;
  nb::class_<Layout>(module, "Layout")
      .def_ro("batch", &Layout::batch)
      .def_ro("color_in_batch", &Layout::color_in_batch)
      .def_ro("score_pixels", &Layout::score_pixels)
      .def_ro("pixels", &Layout::pixels)
      .def_ro("label_axis", &Layout::label_axis)
      .def_ro("channel_axis", &Layout::channel_axis)
      .def_ro("assumption", &Layout::assumption);
  module.def(
      "find_layout",
      [](const labels::Shape& scores, const labels::Shape& color, bool is_label_map, bool is_bytes,
         int label_axis, int spacing_axes, std::optional<bool> batch, bool has_padding,
         const std::function<bool(int)>& sums_to_one) {
        return labels::find_layout({scores, color, is_label_map, is_bytes, label_axis, spacing_axes, batch,
                                    has_padding, sums_to_one});
      },
      nb::arg("scores"), nb::arg("color"), nb::arg("is_label_map"), nb::arg("is_bytes"),
      nb::arg("label_axis"), nb::arg("spacing_axes"), nb::arg("batch").none(), nb::arg("has_padding"),
      nb::arg("sums_to_one").none());
  module.attr("max_label_pixels") = kMaxLabelPixels;
}

auto refine_masks_to_python(const std::vector<ImageView>& masks, const ImageView& color,
                            const MaskOptions& options) {
  MaskResult result = without_gil([&] { return refine_masks(masks, color, options); });
  using Shares = std::optional<OutputArray<float>>;
  std::vector<std::tuple<int, int, int, Shares, Shares>> boxes;
  for (RefinedMask& mask : result.masks)
    boxes.emplace_back(mask.id, mask.top, mask.left, to_numpy(std::move(mask.probabilities)),
                       to_numpy(std::move(mask.alpha)));
  return std::tuple(boxes, result.from_instance_map, result.summary);
}

}  // namespace

void bind_labels(nb::module_& module) {
  bind_label_options(module);
  bind_layout(module);
  module.def("refine_masks", refine_masks_to_python);
  module.def("cut_out", [](const ImageView& color, const ImageView& alpha, const RunOptions& run) {
    return to_numpy(without_gil([&] { return cut_out(color, alpha, run); })).value();
  });
  module.def("label_settings", named_settings, nb::arg("model").none());
  module.def("refine_labels", [](const ImageView& scores, const ImageView& color,
                                 const LabelOptions& options) {
    auto result = without_gil([&] { return labels::refine_labels_compactly(scores, color, options); });
    return std::tuple(to_numpy(std::move(result.labels)).value(), to_numpy(std::move(result.probabilities)),
                      to_numpy(std::move(result.likeliest)), result.classes, result.summary);
  });
  module.def(
      "train_masks",
      [](const std::vector<LabelExample>& examples, const MaskTrainingOptions& options) {
        return train_masks(examples, options);
      },
      nb::call_guard<nb::gil_scoped_release>());
  module.def(
      "train_labels",
      [](const std::vector<LabelExample>& examples, const LabelTrainingOptions& options) {
        return train_labels(examples, options);
      },
      nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace mendfield::python
