// Calibrations, registration, point clouds and meshes.
#include <nanobind/stl/array.h>
#include <nanobind/stl/string_view.h>

#include "bindings/support.h"
#include "camera/pose.h"
#include "io/calibration/calibration.h"
#include "mendfield/cloud.h"

namespace mendfield::python {
namespace {

template <class T>
OutputArray<T> rows_to_numpy(std::vector<std::array<T, 3>> rows) {
  auto [kept, owner] = hand_over(std::move(rows));
  return OutputArray<T>(kept->data(), {kept->size(), 3}, owner);
}

void bind_calibration(nb::module_& module) {
  nb::enum_<DistortionModel>(module, "DistortionModel")
      .value("brown_conrady", DistortionModel::brown_conrady)
      .value("modified_brown_conrady", DistortionModel::modified_brown_conrady)
      .value("fisheye", DistortionModel::fisheye);
  nb::class_<Intrinsics>(module, "Intrinsics")
      .def(nb::init<>())
      .def_rw("fx", &Intrinsics::fx)
      .def_rw("fy", &Intrinsics::fy)
      .def_rw("cx", &Intrinsics::cx)
      .def_rw("cy", &Intrinsics::cy)
      .def_rw("width", &Intrinsics::width)
      .def_rw("height", &Intrinsics::height)
      .def_rw("distortion", &Intrinsics::distortion)
      .def_rw("distortion_model", &Intrinsics::distortion_model)
      .def_rw("first_pixel", &Intrinsics::first_pixel)
      .def_rw("baseline", &Intrinsics::baseline)
      .def_rw("doffs", &Intrinsics::doffs)
      .def("resized", &Intrinsics::resized);
  module.def("read_intrinsics", [](const std::filesystem::path& path, bool of_depth, std::string_view name,
                                   int height, int width) {
    return io::Calibration(path).camera(of_depth ? io::SensorRole::depth : io::SensorRole::color, name,
                                        height, width);
  });
  module.def("parse_intrinsics", parse_intrinsics);
  module.def("read_pose", read_pose);
  module.def("read_tracked_pose",
             [](const std::filesystem::path& path) { return io::Calibration(path).tracked_pose(); });
  module.def("pose_of_quaternion", camera::pose_of_quaternion);
}

void bind_registration(nb::module_& module) {
  nb::class_<RegistrationOptions>(module, "RegistrationOptions")
      .def(nb::init<>())
      .def_rw("height", &RegistrationOptions::height)
      .def_rw("width", &RegistrationOptions::width)
      .def_rw("scale", &RegistrationOptions::scale, or_none())
      .def_rw("threads", &RegistrationOptions::threads);
  module.def("register_depth", [](const ImageView& depth, const Intrinsics& from, const Intrinsics& to,
                                  const Pose& pose, const RegistrationOptions& options) {
    return to_numpy(without_gil([&] { return register_depth(depth, from, to, pose, options); })).value();
  });
  module.def("project_points", [](const ImageView& points, const Intrinsics& camera, const Pose& pose,
                                  const RegistrationOptions& options) {
    return to_numpy(without_gil([&] { return project_points(points, camera, pose, options); })).value();
  });
  module.def(
      "read_points",
      [](const std::filesystem::path& path, std::optional<int> columns) {
        return to_numpy(without_gil([&] { return read_points(path, columns); }));
      },
      nb::arg("path"), nb::arg("columns").none());
}

template <auto map_of>
auto map_to_numpy(const ImageView& depth, const Intrinsics& camera, const CloudOptions& options) {
  return to_numpy(without_gil([&] { return map_of(depth, camera, options); })).value();
}

template <auto write>
std::int64_t count_written(const std::filesystem::path& path, const ImageView& depth,
                           const Intrinsics& camera, const CloudOptions& options) {
  return without_gil([&] { return write(path, depth, camera, options).points; });
}

void bind_geometry(nb::module_& module) {
  nb::class_<CloudOptions>(module, "CloudOptions")
      .def(nb::init<>())
      .def_rw("color", &CloudOptions::color, keeps_view())
      .def_rw("stddev", &CloudOptions::stddev, keeps_view())
      .def_rw("source", &CloudOptions::source, keeps_view())
      .def_rw("max_stddev", &CloudOptions::max_stddev, or_none())
      .def_rw("scale", &CloudOptions::scale)
      .def_rw("kind", &CloudOptions::kind)
      .def_rw("baseline", &CloudOptions::baseline, or_none())
      .def_rw("normals", &CloudOptions::normals)
      .def_rw("max_step", &CloudOptions::max_step);
  module.def("points_of", map_to_numpy<points_of>);
  module.def("normals_of", map_to_numpy<normals_of>);
  module.def("mesh_of", [](const ImageView& depth, const Intrinsics& camera, const CloudOptions& options) {
    Mesh mesh = without_gil([&] { return mesh_of(depth, camera, options); });
    return std::pair(rows_to_numpy(std::move(mesh.vertices)), rows_to_numpy(std::move(mesh.triangles)));
  });
  module.def("write_cloud", count_written<write_cloud>);
  module.def("write_mesh", count_written<write_mesh>);
}

}  // namespace

void bind_camera(nb::module_& module) {
  bind_calibration(module);
  bind_registration(module);
  bind_geometry(module);
}

}  // namespace mendfield::python
