#include <nanobind/nanobind.h>

namespace mendfield::python {

// Each is defined in a file of its own. Types must be bound before the functions that use them.
void bind_core(nanobind::module_& module);
void bind_gpu(nanobind::module_& module);
void bind_depth(nanobind::module_& module);
void bind_crf(nanobind::module_& module);
void bind_shape(nanobind::module_& module);
void bind_labels(nanobind::module_& module);
void bind_files(nanobind::module_& module);
void bind_folders(nanobind::module_& module);
void bind_camera(nanobind::module_& module);

}  // namespace mendfield::python

NB_MODULE(_core, module) {
  using namespace mendfield::python;
  bind_core(module);
  bind_gpu(module);
  bind_depth(module);
  bind_crf(module);
  bind_shape(module);
  bind_labels(module);
  bind_files(module);
  bind_folders(module);
  bind_camera(module);
}
