// What the Python commands share with the C++ one: how files are found and paired, written and recognised.
#include "bindings/support.h"
#include "core/file.h"
#include "core/file_notes.h"
#include "core/photo.h"
#include "dataset/dataset.h"
#include "mendfield/io.h"

namespace mendfield::python {
namespace {

struct PriorFolder {
  dataset::Dataset priors;
};

std::span<const std::byte> span_of(const nb::bytes& content) {
  return {static_cast<const std::byte*>(content.data()), content.size()};
}

}  // namespace

void bind_folders(nb::module_& module) {
  namespace fs = std::filesystem;
  module.def("write_file", [](const fs::path& path, const nb::bytes& content) {
    without_gil([&path, bytes = span_of(content)] { write_file(path, bytes); });
  });
  module.def("write_noted_file", [](const fs::path& path, const nb::bytes& content, const std::string& note) {
    without_gil([&, bytes = span_of(content)] { write_noted_file(path, bytes, note); });
  });
  module.def("read_note", read_note);
  module.def("short_name_of", short_name_of);
  module.def("target_of_unfinished", target_of_unfinished);

  module.def("photo_names", [](const fs::path& folder, const fs::path& skipped) {
    const dataset::Dataset photos(folder, dataset::kPhotoRole, {skipped});
    std::vector<fs::path> names;
    for (const dataset::DatasetFile& file : photos.files()) names.push_back(file.name);
    return names;
  });
  nb::class_<PriorFolder>(module, "PriorFolder")
      .def("__init__",
           [](PriorFolder* self, const fs::path& folder) {
             new (self) PriorFolder{{folder, dataset::kPriorRole}};
           })
      .def("prior_of", [](const PriorFolder& self, const fs::path& photos, const fs::path& name) {
        return self.priors.partner_of({photos / name, name, {}}, dataset::kPhotoRole).path;
      });

  module.def(
      "orientation_of", [](const fs::path& path) { return read_image_file(path).orientation; },
      nb::call_guard<nb::gil_scoped_release>());
  module.def("white_of_photo", [](const ImageView& photo) { return Photo("color", photo).white(); });
}

}  // namespace mendfield::python
