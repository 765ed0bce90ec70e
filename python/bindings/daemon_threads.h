// Lets Python exit while a daemon thread is inside a call.
//
// Before Python 3.14, a thread that asks for the GIL during the exit is ended with pthread_exit. That unwinds
// its C++ frames without the GIL, and reaches std::terminate at the first one that is noexcept. So every way
// back into Python is noexcept, and there the thread sleeps until the process ends, as later Pythons have it.
#pragma once

#include <nanobind/nanobind.h>

namespace mendfield::python {

/// From the start of Python's exit, std::terminate on another thread stops only that thread.
void park_daemon_threads_at_exit();

/// Every call from a job to Python goes through one of these. They need the GIL, and throw Python's error.
nanobind::object call_python(nanobind::handle function, const nanobind::tuple& arguments);
void run_signal_handlers();

}  // namespace mendfield::python
