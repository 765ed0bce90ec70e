#include "bindings/daemon_threads.h"

#include <chrono>
#include <exception>
#include <thread>

namespace mendfield::python {
namespace {

namespace nb = nanobind;

void park_other_threads() {
  // What those threads hold is never freed, which is no fault.
  if (nb::cast<int>(nb::module_::import_("threading").attr("active_count")()) > 1)
    nb::set_leak_warnings(false);
  static const std::thread::id exiting = std::this_thread::get_id();
  static const std::terminate_handler usual = std::set_terminate([] {
    while (std::this_thread::get_id() != exiting) std::this_thread::sleep_for(std::chrono::hours(1));
    usual();
  });
}

}  // namespace

void park_daemon_threads_at_exit() {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(park_other_threads));
}

nb::object call_python(nb::handle function, const nb::tuple& arguments) {
  PyObject* result = [&]() noexcept { return PyObject_CallObject(function.ptr(), arguments.ptr()); }();
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

void run_signal_handlers() {
  if ([]() noexcept { return PyErr_CheckSignals(); }() != 0) throw nb::python_error();
}

}  // namespace mendfield::python
