// Gaussian filters, the dense CRF, and embeddings.
#include "mendfield/crf.h"

#include <nanobind/stl/function.h>

#include "bindings/daemon_threads.h"
#include "bindings/gpu.h"
#include "core/check.h"
#include "mendfield/embedding.h"

namespace mendfield::python {
namespace {

template <class T>
using PackedArray = nb::ndarray<T, nb::c_contig, nb::device::cpu>;

void bind_filter(nb::module_& module) {
  nb::class_<PointGrid>(module, "PointGrid").def(nb::init<int, int, int>());
  nb::class_<Features>(module, "Features")
      .def(nb::init<std::vector<double>, ImageView, std::vector<double>>(), nb::keep_alive<1, 3>());
  nb::enum_<FilterMethod>(module, "FilterMethod")
      .value("exact", FilterMethod::exact)
      .value("separable", FilterMethod::separable)
      .value("lattice", FilterMethod::lattice);
  nb::enum_<Normalization>(module, "Normalization")
      .value("none", Normalization::none)
      .value("before", Normalization::before)
      .value("after", Normalization::after)
      .value("symmetric", Normalization::symmetric);
  nb::class_<FilterOptions>(module, "FilterOptions")
      .def(nb::init<std::optional<FilterMethod>, Normalization, bool, ImageView>(), nb::arg("method").none(),
           nb::arg("normalization"), nb::arg("own_term"), nb::arg("trust"), nb::keep_alive<1, 5>());
  module.def("gaussian_filter", [](const PointGrid& grid, const ImageView& values, const Features& features,
                                   const FilterOptions& options, const RunOptions& run) {
    FilterResult result = without_gil([&] { return gaussian_filter(grid, values, features, options, run); });
    return std::tuple(to_numpy(std::move(result.values)).value(), result.method, result.summary);
  });
  module.def("gaussian_filter_to_gpu", [](const GpuMemory& out, const PointGrid& grid,
                                          const ImageView& values, const Features& features,
                                          const FilterOptions& options, const RunOptions& run) {
    const FilterResult result = without_gil([&] {
      return gaussian_filter_to(out.elements<float>(), Device::cuda, grid, values, features, options, run);
    });
    return std::pair(result.method, result.summary);
  });
}

void bind_dense_crf(nb::module_& module) {
  const auto released = nb::call_guard<nb::gil_scoped_release>();
  nb::class_<KernelOptions>(module, "KernelOptions")
      .def(nb::init<double, std::vector<double>, FilterOptions>(), nb::keep_alive<1, 4>());
  nb::class_<InferenceOptions>(module, "InferenceOptions")
      .def(nb::init<>())
      .def_rw("iterations", &InferenceOptions::iterations)
      .def_rw("tolerance", &InferenceOptions::tolerance)
      .def_rw("start", &InferenceOptions::start, keeps_view())
      .def_rw("run", &InferenceOptions::run);
  nb::class_<DenseCrf>(module, "DenseCrf")
      .def(nb::init<const PointGrid&, int, Device>(), nb::arg("grid"), nb::arg("labels"),
           nb::arg("device") = Device::cpu)
      .def("set_unary", &DenseCrf::set_unary, released)
      .def("clamp", &DenseCrf::clamp, released)
      .def("set_weight", &DenseCrf::set_weight)
      .def("add_kernel",
           nb::overload_cast<const Features&, const KernelOptions&, const RunOptions&>(&DenseCrf::add_kernel),
           released)
      .def(
          "add_kernel",
          [](DenseCrf& crf, const std::vector<Features>& per_label, const KernelOptions& options,
             const RunOptions& run) { return crf.add_kernel(per_label, options, run); },
          released)
      .def(
          "infer_into",
          [](const DenseCrf& crf, const PackedArray<float>& out, const InferenceOptions& options) {
            return without_gil([&] { return crf.infer_into({out.data(), out.size()}, options); });
          },
          nb::arg("out").noconvert(), nb::arg("options"))
      .def("gradient",
           [](const DenseCrf& crf, const ImageView& by_probabilities, int iterations, const RunOptions& run) {
             CrfGradient gradient =
                 without_gil([&] { return crf.gradient(by_probabilities, iterations, run); });
             return std::tuple(to_numpy(std::move(gradient.unary)).value(), gradient.weights,
                               gradient.compatibilities);
           })
      .def(
          "infer_to_gpu",
          [](const DenseCrf& crf, const GpuMemory& out, const GpuMemory& labels,
             const InferenceOptions& options) {
            return crf.infer_to({out.elements<float>(), labels.elements<std::int64_t>(), Device::cuda},
                                options);
          },
          released)
      .def(
          "gradient_to_gpu",
          [](const DenseCrf& crf, const GpuMemory& unary, const ImageView& by_probabilities, int iterations,
             const RunOptions& run) {
            const CrfGradient gradient =
                crf.gradient_to(unary.elements<float>(), Device::cuda, by_probabilities, iterations, run);
            return std::pair(gradient.weights, gradient.compatibilities);
          },
          released)
      .def("free_energy", [](const DenseCrf& crf, const ImageView& probabilities, const RunOptions& run) {
        const FreeEnergy energy = without_gil([&] { return crf.free_energy(probabilities, run); });
        return std::tuple(energy.unary, energy.pairwise, energy.entropy);
      });
}

using RowFunction = std::function<PackedArray<const float>(std::int64_t, OutputArray<std::int64_t>)>;

Embedding embed_function(std::int64_t count, const RowFunction& row_of, const EmbedOptions& options) {
  const auto dissimilarity = [&](std::int64_t from, std::span<const std::int64_t> to, std::span<float> out) {
    const nb::gil_scoped_acquire gil;
    if (!gil) throw Cancelled();
    const auto arguments = nb::make_tuple(from, to_numpy(std::vector(to.begin(), to.end()), {to.size()}));
    const auto row = nb::cast<PackedArray<const float>>(call_python(nb::cast(row_of), arguments));
    require(row.size() == out.size(), "the dissimilarity gave {} values for {} points", row.size(),
            out.size());
    std::copy_n(row.data(), out.size(), out.begin());
  };
  return without_gil([&] { return embed(count, dissimilarity, options); });
}

Embedding isomap_of_edges(std::int64_t count, const PackedArray<const std::int32_t>& ends,
                          const PackedArray<const float>& lengths, const EmbedOptions& options) {
  require(ends.size() == 2 * lengths.size(), "there are {} edges and {} lengths", ends.size() / 2,
          lengths.size());
  std::vector<Edge> edges(lengths.size());
  for (std::size_t i = 0; i < edges.size(); ++i) {
    edges[i] = {ends.data()[2 * i], ends.data()[2 * i + 1], lengths.data()[i]};
  }
  return without_gil([&] { return isomap(count, edges, options); });
}

void bind_embedding(nb::module_& module) {
  const auto released = nb::call_guard<nb::gil_scoped_release>();
  nb::class_<EmbedOptions>(module, "EmbedOptions")
      .def(nb::init<>())
      .def_rw("dimensions", &EmbedOptions::dimensions, or_none())
      .def_rw("explained", &EmbedOptions::explained)
      .def_rw("landmarks", &EmbedOptions::landmarks, or_none())
      .def_rw("landmark_points", &EmbedOptions::landmark_points)
      .def_rw("squared", &EmbedOptions::squared)
      .def_rw("run", &EmbedOptions::run);
  nb::class_<Embedding>(module, "Embedding")
      .def("take_features",
           [](Embedding& embedding) { return to_numpy(std::exchange(embedding.features, {})).value(); })
      .def_ro("landmarks", &Embedding::landmarks)
      .def_ro("eigenvalues", &Embedding::eigenvalues)
      .def_ro("negative_share", &Embedding::negative_share)
      .def_ro("stress", &Embedding::stress)
      .def_ro("summary", &Embedding::summary);
  module.def("embed", embed_function);
  module.def("isomap_of_edges", isomap_of_edges);
  module.def("isomap_of_grid",
             nb::overload_cast<const PointGrid&, const Features&, const EmbedOptions&>(isomap), released);
}

}  // namespace

void bind_crf(nb::module_& module) {
  bind_filter(module);
  bind_dense_crf(module);
  bind_embedding(module);
}

}  // namespace mendfield::python
