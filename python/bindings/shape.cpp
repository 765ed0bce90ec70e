// Shape completion.
#include "bindings/support.h"
#include "shape/fill_holes.h"

namespace mendfield::python {
namespace {

void bind_shape_options(nb::module_& module) {
  nb::class_<ShapeTrainingOptions>(module, "ShapeTrainingOptions")
      .def(nb::init<>())
      .def_rw("steps", &ShapeTrainingOptions::steps, or_none())
      .def_rw("holes", &ShapeTrainingOptions::holes)
      .def_rw("general", &ShapeTrainingOptions::general)
      .def_rw("run", &ShapeTrainingOptions::run);
  nb::enum_<ShapeMethod>(module, "ShapeMethod")
      .value("votes", ShapeMethod::votes)
      .value("paper", ShapeMethod::paper);
  nb::class_<PotentialOptions>(module, "PotentialOptions")
      .def(nb::init<>())
      .def_rw("query_size", &PotentialOptions::query_size)
      .def_rw("patch_size", &PotentialOptions::patch_size)
      .def_rw("window_sigma", &PotentialOptions::window_sigma)
      .def_rw("feature_sigma", &PotentialOptions::feature_sigma)
      .def_rw("weight", &PotentialOptions::weight, or_none())
      .def_rw("landmarks", &PotentialOptions::landmarks)
      .def_rw("dimensions", &PotentialOptions::dimensions)
      .def_rw("iterations", &PotentialOptions::iterations);
  nb::class_<ShapeOptions>(module, "ShapeOptions")
      .def(nb::init<>())
      .def_rw("method", &ShapeOptions::method)
      .def_rw("potentials", &ShapeOptions::potentials)
      .def_rw("scale", &ShapeOptions::scale, or_none())
      .def_rw("run", &ShapeOptions::run);
}

/// Each filled pixel's index in the image, its beliefs, the classes and the summary.
auto fill_holes(const ImageView& labels, const ImageView& missing, const Model& model,
                const ShapeOptions& options) {
  const auto filled = without_gil([&] { return shape::fill_holes(labels, missing, model, options); });
  const std::size_t count = filled.pixels.size();
  std::vector<std::int64_t> indices(count);
  std::ranges::transform(filled.pixels, indices.begin(),
                         [&](shape::Pixel pixel) { return std::int64_t{pixel.y} * labels.width + pixel.x; });
  const auto beliefs = filled.beliefs.elements();
  return std::tuple(to_numpy(std::move(indices), {count}),
                    to_numpy(std::vector(beliefs.begin(), beliefs.end()), {count, filled.classes.size()}),
                    filled.classes, filled.summary);
}

auto read_dictionary(const Model& model, int count, const PotentialOptions& options) {
  const ShapeDictionary dictionary = without_gil([&] { return dictionary_of(model, count, options); });
  std::vector<std::tuple<OutputArray<std::int32_t>, std::int64_t, OutputArray<float>>> entries;
  entries.reserve(dictionary.entries.size());
  for (const auto& [patch, occurrences, surroundings] : dictionary.entries) {
    entries.emplace_back(to_numpy(patch).value(), occurrences, to_numpy(surroundings).value());
  }
  return std::tuple(dictionary.classes, dictionary.background, dictionary.distinct_patches, entries);
}

}  // namespace

void bind_shape(nb::module_& module) {
  bind_shape_options(module);
  module.def(
      "train_shapes",
      [](const std::vector<ImageView>& masks, const ShapeTrainingOptions& options) {
        return train_shapes(masks, options);
      },
      nb::call_guard<nb::gil_scoped_release>());
  module.attr("default_shape_model") = kDefaultShapeModel;
  module.def("fill_holes", fill_holes);
  module.def("dictionary_of", read_dictionary);
}

}  // namespace mendfield::python
