// Image files, data sets and scores.
#include <nanobind/stl/array.h>

#include "bindings/support.h"
#include "dataset/dataset.h"
#include "io/pixels.h"
#include "mendfield/evaluate.h"
#include "mendfield/io.h"
#include "mendfield/volume.h"

namespace mendfield::python {
namespace {

using Path = std::filesystem::path;

nb::ndarray<nb::numpy> array_to_numpy(Array array) {
  const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
  auto [kept, owner] = hand_over(std::move(array));
  return {kept->bytes().data(), shape.size(), shape.data(), owner, nullptr, dtype_of(kept->type())};
}

template <Array (*read)(const Path&, const ReadOptions&)>
auto read_to_numpy(const Path& path, const ReadOptions& options) {
  return array_to_numpy(without_gil([&] { return read(path, options); }));
}

std::vector<std::pair<Path, std::optional<Path>>> pair_frames(const Path& depth,
                                                              const std::optional<Path>& color,
                                                              double max_time_gap) {
  const dataset::Dataset maps(depth, dataset::kDepthRole);
  const auto photos = color ? dataset::Dataset(*color, dataset::kPhotoRole) : dataset::photos_beside(maps);
  std::vector<std::pair<Path, std::optional<Path>>> pairs;
  for (const dataset::DatasetFile& map : maps.files()) {
    pairs.emplace_back(map.path,
                       photos ? std::optional(photos->partner_of(map, dataset::kDepthRole, max_time_gap).path)
                              : std::nullopt);
  }
  return pairs;
}

void bind_images(nb::module_& module) {
  const auto released = nb::call_guard<nb::gil_scoped_release>();
  nb::enum_<ByteOrder>(module, "ByteOrder").value("big", ByteOrder::big).value("little", ByteOrder::little);
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def(nb::init<>())
      .def_rw("channel", &ReadOptions::channel)
      .def_rw("byte_order", &ReadOptions::byte_order, or_none())
      .def_rw("bit_rotation", &ReadOptions::bit_rotation, or_none())
      .def_rw("invalid", &ReadOptions::invalid, or_none());
  module.def("read_depth", read_to_numpy<read_depth>);
  module.def("read_photo", read_to_numpy<read_photo>);
  module.def("read_mask",
             [](const Path& path) { return to_numpy(without_gil([&] { return read_mask(path); })).value(); });
  module.def("read_labels", [](const Path& path) {
    ImageFile labels = without_gil([&] { return read_labels(path); });
    return std::pair(array_to_numpy(std::move(labels.pixels)), labels.palette);
  });
  nb::enum_<PhotoFrame>(module, "PhotoFrame")
      .value("automatic", PhotoFrame::automatic)
      .value("stored", PhotoFrame::stored)
      .value("upright", PhotoFrame::upright);
  module.def("read_photo_for",
             [](const Path& path, int height, int width, PhotoFrame frame, const ReadOptions& options) {
               return array_to_numpy(
                   without_gil([&] { return read_photo_for(path, height, width, frame, options).pixels; }));
             });
  module.def(
      "write_image",
      [](const Path& path, const ImageView& image, const std::vector<Rgb>& palette) {
        write_image(path, image, palette);
      },
      released);

  nb::enum_<ElementType> types(module, "ElementType");
  for (std::size_t i = 0; i < io::kElementNames.size(); ++i)
    types.value(io::kElementNames[i].data(), static_cast<ElementType>(i));
  nb::class_<Georeference>(module, "Georeference").def_ro("nodata", &Georeference::nodata);
  module.def("read_georeference", read_georeference, released);
  nb::class_<DepthStorage>(module, "DepthStorage")
      .def(nb::init<>())
      .def_rw("source", &DepthStorage::source, keeps_view())
      .def_rw("scale", &DepthStorage::scale, or_none())
      .def_rw("type", &DepthStorage::type, or_none())
      .def_rw("invalid", &DepthStorage::invalid, or_none())
      .def_rw("kind", &DepthStorage::kind)
      .def_rw("georeference", &DepthStorage::georeference);
  module.def("write_depth", write_depth, released);
  module.attr("max_time_gap") = dataset::kMaxTimeGap;
  module.def("pair_frames", pair_frames, nb::arg("depth"), nb::arg("color").none(), nb::arg("max_time_gap"),
             released);
}

void bind_volumes(nb::module_& module) {
  nb::class_<VolumeGeometry>(module, "VolumeGeometry")
      .def(nb::init<>())
      .def_rw("spacing", &VolumeGeometry::spacing)
      .def_rw("affine", &VolumeGeometry::affine)
      .def_rw("sform_code", &VolumeGeometry::sform_code)
      .def_rw("qform_code", &VolumeGeometry::qform_code)
      .def_rw("qform", &VolumeGeometry::qform)
      .def_rw("units", &VolumeGeometry::units);
  module.def("read_volume", [](const Path& path) {
    Volume volume = without_gil([&] { return read_volume(path); });
    return std::pair(array_to_numpy(std::move(volume.voxels)), volume.geometry);
  });
  // The array is packed.
  module.def("write_volume", [](const Path& path, const InputArray& voxels, const VolumeGeometry& geometry) {
    Array copy(element_type_of(voxels), {voxels.shape_ptr(), voxels.shape_ptr() + voxels.ndim()});
    std::copy_n(static_cast<const std::byte*>(voxels.data()), copy.bytes().size(), copy.bytes().begin());
    without_gil([&] { write_volume(path, copy, geometry); });
  });
}

template <Evaluation (*evaluate)(const ImageView&, const ImageView&, const EvaluationOptions&)>
auto evaluate_to_python(const ImageView& result, const ImageView& truth, const EvaluationOptions& options) {
  Evaluation evaluation = without_gil([&] { return evaluate(result, truth, options); });
  return std::tuple(evaluation.pixels, evaluation.scores, to_numpy(std::move(evaluation.error)).value());
}

void bind_evaluation(nb::module_& module) {
  nb::class_<EvaluationOptions>(module, "EvaluationOptions")
      .def(nb::init<>())
      .def_rw("mask", &EvaluationOptions::mask, keeps_view())
      .def_rw("invalid", &EvaluationOptions::invalid, or_none())
      .def_rw("given", &EvaluationOptions::given, keeps_view())
      .def_rw("stddev", &EvaluationOptions::stddev, keeps_view())
      .def_rw("white", &EvaluationOptions::white, or_none());
  module.def("evaluate_depth", evaluate_to_python<evaluate_depth>);
  module.def("evaluate_image", evaluate_to_python<evaluate_image>);
  module.def("evaluate_labels", evaluate_to_python<evaluate_labels>);
}

}  // namespace

void bind_files(nb::module_& module) {
  bind_images(module);
  bind_volumes(module);
  bind_evaluation(module);
}

}  // namespace mendfield::python
