// Errors, image views, run options, summaries and models.
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string_view.h>

#include <chrono>

#include "bindings/daemon_threads.h"
#include "bindings/support.h"
#include "io/pixels.h"
#include "io/printable.h"

namespace mendfield::python {
namespace {

using Callback = std::function<bool(std::string_view, std::int64_t, std::int64_t)>;

ImageView view_of(const InputArray& array) {
  require(array.ndim() == 2 || array.ndim() == 3, "an image has 2 or 3 axes");
  const ElementType type = element_type_of(array);
  const auto size = static_cast<std::ptrdiff_t>(array.itemsize());
  const bool has_channels = array.ndim() == 3;
  return {array.data(),
          type,
          static_cast<int>(array.shape(0)),
          static_cast<int>(array.shape(1)),
          has_channels ? static_cast<int>(array.shape(2)) : 1,
          array.stride(0) * size,
          array.stride(1) * size,
          has_channels ? array.stride(2) * size : size};
}

/// Runs Python's signal handlers, which is how Ctrl-C reaches a job. Taking the GIL can cost 5 ms while other
/// threads run, so it is taken only now and then.
auto signal_watcher() {
  using Clock = std::chrono::steady_clock;
  return [last = Clock::now()](const Progress& /*progress*/) mutable {
    if (Clock::now() - last < std::chrono::milliseconds(100)) return true;
    last = Clock::now();
    const nb::gil_scoped_acquire gil;
    if (gil) run_signal_handlers();
    return gil.is_valid();
  };
}

void make_run_options(RunOptions* options, int threads, Device device, std::uint64_t seed,
                      const std::optional<Callback>& callback, std::uintptr_t stream) {
  new (options) RunOptions{threads, device, seed, signal_watcher(), stream_at(stream)};
  if (!callback) return;
  // The std::function holds the Python function, and takes the GIL when it is copied or destroyed.
  options->progress = [kept = *callback](const Progress& now) {
    const nb::gil_scoped_acquire gil;
    return gil && nb::cast<bool>(call_python(nb::cast(kept), nb::make_tuple(now.stage, now.done, now.total)));
  };
}

/// A file's name may hold any bytes, and a traceback prints them.
nb::str message_of(const std::exception& error) { return nb::str(io::printable(error.what()).c_str()); }

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InvalidInput& error) {
    PyErr_SetObject(PyExc_ValueError, message_of(error).ptr());
  } catch (const FileError& error) {
    // Given the errno, Python picks the subclass, such as FileNotFoundError.
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), message_of(error)).ptr());
  }
}

void bind_summary(nb::module_& module) {
  nb::class_<NamedValue>(module, "NamedValue")
      .def_ro("name", &NamedValue::name)
      .def_ro("value", &NamedValue::value);
  nb::class_<Summary>(module, "Summary")
      .def_prop_ro("stop_reason", [](const Summary& summary) { return to_string(summary.stop_reason); })
      .def_ro("iterations", &Summary::iterations)
      .def_ro("threads", &Summary::threads)
      .def_ro("seconds", &Summary::seconds)
      .def_ro("times", &Summary::times)
      .def_ro("figures", &Summary::figures)
      .def_ro("assumptions", &Summary::assumptions);
}

void bind_model(nb::module_& module) {
  const auto released = nb::call_guard<nb::gil_scoped_release>();
  nb::class_<Model>(module, "Model")
      .def_prop_ro("kind", &Model::kind)
      .def_prop_ro("settings", &Model::settings)
      .def_prop_ro("shapes", &Model::shapes)
      .def("save", &Model::save, released)
      .def("to_bytes",
           [](const Model& model) {
             const auto bytes = model.to_bytes();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def_static("from_bytes", [](const nb::bytes& bytes) {
        return Model::from_bytes(std::as_bytes(std::span(bytes.c_str(), bytes.size())));
      });
  nb::class_<TrainingResult>(module, "TrainingResult")
      .def_ro("model", &TrainingResult::model)
      .def_ro("summary", &TrainingResult::summary);
  module.def("load_model", load_model, released);
  module.def("builtin_model_names", builtin_model_names);
}

}  // namespace

ElementType element_type_of(nb::dlpack::dtype dtype) {
  using enum nb::dlpack::dtype_code;
  const auto code = static_cast<nb::dlpack::dtype_code>(dtype.code);
  require(code == Int || code == UInt || code == Float || code == Bool, "the array must hold real numbers");
  return io::element_type(code == Float ? 'f' : code == Int ? 'i' : 'u', dtype.bits / 8);
}

nb::dlpack::dtype dtype_of(ElementType type) {
  return visit_element_type(type, []<class T>(T) { return nb::dtype<T>(); });
}

void bind_core(nb::module_& module) {
  module.attr("version") = MENDFIELD_VERSION;
  park_daemon_threads_at_exit();
  nb::register_exception_translator(translate_error);
  const nb::exception<Cancelled> cancelled(module, "Cancelled");

  nb::class_<ImageView>(module, "ImageView")
      .def(nb::init<>())
      .def(
          "__init__", [](ImageView* view, const InputArray& array) { new (view) ImageView(view_of(array)); },
          nb::arg("array").noconvert(), nb::keep_alive<1, 2>());
  module.def("require_size", require_size);

  nb::enum_<Device>(module, "Device").value("cpu", Device::cpu).value("cuda", Device::cuda);
  nb::class_<RunOptions>(module, "RunOptions")
      .def("__init__", make_run_options, nb::arg("threads"), nb::arg("device"), nb::arg("seed"),
           nb::arg("progress").none(), nb::arg("stream") = 0);
  bind_summary(module);
  bind_model(module);
}

}  // namespace mendfield::python
