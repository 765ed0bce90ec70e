// The jobs of the Fields of Experts and the gated field.
#include <nanobind/stl/array.h>

#include "bindings/gpu.h"
#include "bindings/support.h"
#include "mendfield/field.h"
#include "mendfield/gated.h"
#include "mendfield/restore.h"
#include "mendfield/rig.h"
#include "mendfield/risk.h"

namespace mendfield::python {
namespace {

auto to_python(DepthResult result) {
  return std::tuple(to_numpy(std::move(result.depth)).value(), to_numpy(std::move(result.stddev)),
                    to_numpy(std::move(result.filled)).value(), to_numpy(std::move(result.rejected)).value(),
                    to_numpy(std::move(result.risk)), std::move(result.summary));
}

/// Good only until the completer's next frame.
template <class T>
std::optional<OutputArray<const T>> borrow(const Image<T>& image, nb::handle owner) {
  if (image.empty()) return std::nullopt;
  return OutputArray<const T>(
      image.row(0), {static_cast<std::size_t>(image.height()), static_cast<std::size_t>(image.width())},
      owner);
}

/// The depth, `filled` and `rejected`, and then `stddev` and `risk` if they are wanted.
GpuDepthArrays arrays_of(const std::vector<GpuMemory>& out) {
  const auto optional = [&](std::size_t i) {
    return i < out.size() ? out[i].elements<float>() : std::span<float>();
  };
  return {out.at(0).elements<float>(), optional(3), out.at(1).elements<std::uint8_t>(),
          out.at(2).elements<std::uint8_t>(), optional(4)};
}

void bind_depth_options(nb::module_& module) {
  nb::enum_<DepthKind>(module, "DepthKind")
      .value("depth", DepthKind::depth)
      .value("disparity", DepthKind::disparity)
      .value("height", DepthKind::height);
  nb::enum_<Footprint>(module, "Footprint")
      .value("area", Footprint::area)
      .value("point", Footprint::point)
      .value("bicubic", Footprint::bicubic);
  nb::enum_<Edges>(module, "Edges").value("sharp", Edges::sharp).value("soft", Edges::soft);
  nb::enum_<Method>(module, "Method").value("fast", Method::fast).value("mean", Method::mean);
  nb::class_<SamplingOptions>(module, "SamplingOptions")
      .def(nb::init<>())
      .def_rw("chains", &SamplingOptions::chains)
      .def_rw("sweeps", &SamplingOptions::sweeps)
      .def_rw("max_burn_in", &SamplingOptions::max_burn_in);
  nb::class_<DepthOptions>(module, "DepthOptions")
      .def(nb::init<>())
      .def_rw("kind", &DepthOptions::kind)
      .def_rw("model", &DepthOptions::model, or_none())
      .def_rw("method", &DepthOptions::method, or_none())
      .def_rw("noise", &DepthOptions::noise, or_none())
      .def_rw("footprint", &DepthOptions::footprint)
      .def_rw("invalid", &DepthOptions::invalid, or_none())
      .def_rw("confidence", &DepthOptions::confidence, keeps_view())
      .def_rw("region", &DepthOptions::region, keeps_view())
      .def_rw("max_hole", &DepthOptions::max_hole, or_none())
      .def_rw("uncertainty", &DepthOptions::uncertainty)
      .def_rw("prior", &DepthOptions::prior, keeps_view())
      .def_rw("prior_kind", &DepthOptions::prior_kind)
      .def_rw("sampling", &DepthOptions::sampling)
      .def_rw("repair", &DepthOptions::repair)
      .def_rw("edges", &DepthOptions::edges, or_none())
      .def_rw("max_distance", &DepthOptions::max_distance, or_none())
      .def_rw("max_risk", &DepthOptions::max_risk)
      .def_rw("same_view", &DepthOptions::same_view)
      .def_rw("run", &DepthOptions::run);
}

template <class Completer>
nb::class_<Completer> bind_completer(nb::module_& module, const char* name) {
  return nb::class_<Completer>(module, name)
      .def("reset", &Completer::reset)
      .def("complete",
           [](Completer& completer, const ImageView& depth, const ImageView& color,
              const ImageView& confidence, const ImageView& prior, const std::optional<Pose>& pose) {
             const DepthResult& result =
                 *without_gil([&] { return &completer.complete(depth, color, confidence, prior, pose); });
             const nb::object owner = nb::find(completer);
             return std::tuple(borrow(result.depth, owner).value(), borrow(result.stddev, owner),
                               borrow(result.filled, owner).value(), borrow(result.rejected, owner).value(),
                               borrow(result.risk, owner), result.summary);
           });
}

void bind_completion(nb::module_& module) {
  module.def("complete_depth",
             [](const ImageView& depth, const ImageView& color, const DepthOptions& options) {
               return to_python(without_gil([&] { return complete_depth(depth, color, options); }));
             });
  nb::class_<VideoOptions>(module, "VideoOptions")
      .def(nb::init<>())
      .def_rw("temporal", &VideoOptions::temporal)
      .def_rw("intrinsics", &VideoOptions::intrinsics, or_none())
      .def_rw("scale", &VideoOptions::scale);
  module.def("complete_depth_to_gpu", [](const std::vector<GpuMemory>& out, const ImageView& depth,
                                         const ImageView& color, const DepthOptions& options) {
    return without_gil([&] { return complete_depth_to(arrays_of(out), depth, color, options); });
  });
  bind_completer<DepthCompleter>(module, "DepthCompleter")
      .def(nb::init<DepthOptions, VideoOptions>(), nb::keep_alive<1, 2>())
      .def("complete_to_gpu", [](DepthCompleter& completer, const std::vector<GpuMemory>& out,
                                 const ImageView& depth, const ImageView& color,
                                 const ImageView& confidence) {
        return without_gil([&] { return completer.complete_to(arrays_of(out), depth, color, confidence); });
      });
  nb::class_<Rig>(module, "Rig").def(nb::init<Intrinsics, Intrinsics, Pose, double>());
  bind_completer<RigCompleter>(module, "RigCompleter")
      .def(nb::init<Rig, DepthOptions, bool>(), nb::keep_alive<1, 3>());
}

void bind_restoration(nb::module_& module) {
  nb::class_<RestoreOptions>(module, "RestoreOptions")
      .def(nb::init<>())
      .def_rw("noise", &RestoreOptions::noise, or_none())
      .def_rw("missing", &RestoreOptions::missing, keeps_view())
      .def_rw("depth", &RestoreOptions::depth, keeps_view())
      .def_rw("kind", &RestoreOptions::kind)
      .def_rw("white", &RestoreOptions::white, or_none())
      .def_rw("model", &RestoreOptions::model, or_none())
      .def_rw("method", &RestoreOptions::method, or_none())
      .def_rw("sampling", &RestoreOptions::sampling)
      .def_rw("run", &RestoreOptions::run);
  module.def("restore_image", [](const ImageView& image, const RestoreOptions& options) {
    RestoreResult result = without_gil([&] { return restore_image(image, options); });
    return std::tuple(to_numpy(std::move(result.image)).value(), to_numpy(std::move(result.stddev)),
                      result.summary);
  });
}

/// What the trainers' options share, and the trainer itself.
template <class Options>
auto bind_trainer(nb::module_& module, const char* options_name, const char* name,
                  TrainingResult (*train)(std::span<const Example>, const Options&)) {
  nb::class_<Options> options(module, options_name);
  module.def(
      name,
      [train](const std::vector<Example>& examples, const Options& chosen) {
        return train(examples, chosen);
      },
      nb::call_guard<nb::gil_scoped_release>());
  return options.def(nb::init<>())
      .def_rw("steps", &Options::steps)
      .def_rw("batch", &Options::batch)
      .def_rw("checkpoint", &Options::checkpoint)
      .def_rw("run", &Options::run);
}

void bind_training(nb::module_& module) {
  nb::class_<Example>(module, "Example")
      .def(nb::init<ImageView, ImageView, DepthKind, ImageView, ImageView>(), nb::keep_alive<1, 2>(),
           nb::keep_alive<1, 3>(), nb::keep_alive<1, 5>(), nb::keep_alive<1, 6>());
  nb::class_<CheckpointOptions>(module, "CheckpointOptions")
      .def(nb::init<>())
      .def_rw("path", &CheckpointOptions::path)
      .def_rw("every", &CheckpointOptions::every);
  bind_trainer(module, "FieldTrainingOptions", "train_field", train_field)
      .def_rw("filters", &FieldTrainingOptions::filters)
      .def_rw("filter_size", &FieldTrainingOptions::filter_size)
      .def_rw("patch_size", &FieldTrainingOptions::patch_size)
      .def_rw("sweeps", &FieldTrainingOptions::sweeps)
      .def_rw("learning_rate", &FieldTrainingOptions::learning_rate);
  bind_trainer(module, "GatedTrainingOptions", "train_gated", train_gated)
      .def_rw("start", &GatedTrainingOptions::start, or_none())
      .def_rw("learning_rate", &GatedTrainingOptions::learning_rate, or_none())
      .def_rw("description", &GatedTrainingOptions::description)
      .def_rw("turns", &GatedTrainingOptions::turns)
      .def_rw("crop_size", &GatedTrainingOptions::crop_size)
      .def_rw("validation", &GatedTrainingOptions::validation)
      .def_rw("generated", &GatedTrainingOptions::generated);
  bind_trainer(module, "RiskTrainingOptions", "train_risk", train_risk)
      .def_rw("start", &RiskTrainingOptions::start, or_none())
      .def_rw("frames", &RiskTrainingOptions::frames)
      .def_rw("frame_size", &RiskTrainingOptions::frame_size)
      .def_rw("learning_rate", &RiskTrainingOptions::learning_rate)
      .def_rw("generated", &RiskTrainingOptions::generated)
      .def_rw("validation", &RiskTrainingOptions::validation);
}

void bind_field(nb::module_& module) {
  nb::class_<SampleOptions>(module, "SampleOptions")
      .def(nb::init<>())
      .def_rw("sweeps", &SampleOptions::sweeps)
      .def_rw("run", &SampleOptions::run);
  module.def("sample_field", [](const Model& model, int height, int width, const SampleOptions& options) {
    FieldSample sample = without_gil([&] { return sample_field(model, height, width, options); });
    return std::tuple(to_numpy(std::move(sample.intensity)), to_numpy(std::move(sample.depth)),
                      sample.summary);
  });
  module.def("experts_of", [](const Model& model) {
    using Filter = std::optional<OutputArray<float>>;
    std::vector<std::tuple<Filter, Filter, std::vector<double>, std::vector<double>>> experts;
    for (const Expert& expert : experts_of(model)) {
      experts.emplace_back(to_numpy(expert.intensity_filter), to_numpy(expert.depth_filter), expert.weights,
                           expert.variances);
    }
    return experts;
  });
}

}  // namespace

void bind_depth(nb::module_& module) {
  bind_depth_options(module);
  bind_completion(module);
  bind_restoration(module);
  bind_training(module);
  bind_field(module);
}

}  // namespace mendfield::python
