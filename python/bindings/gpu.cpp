#include "bindings/gpu.h"

#include "compute/device.h"
#include "compute/gpu.h"

namespace mendfield::python {
namespace {

using Shape = std::vector<std::size_t>;
using Strides = std::vector<std::int64_t>;
using HostArray = nb::ndarray<nb::c_contig, nb::device::cpu>;

std::tuple<GpuMemory, Shape, Strides> borrow_array(const nb::ndarray<nb::ro>& array) {
  element_type_of(array.dtype());
  const GpuMemory memory{const_cast<void*>(array.data()), array.dtype(), array.device_id(), 0,
                         std::make_shared<nb::ndarray<nb::ro>>(array)};
  return {memory, Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()),
          Strides(array.stride_ptr(), array.stride_ptr() + array.ndim())};
}

GpuMemory allocate_like(const InputArray& example, std::size_t count, std::uintptr_t stream,
                        std::optional<int> home) {
  require_device(Device::cuda);
  const gpu::StreamScope scope(stream_at(stream), home);
  void* data = allocate(Device::cuda, count * example.itemsize());
  return {data, example.dtype(), gpu::current_index(), count,
          std::shared_ptr<void>(data, [](void* memory) { release(Device::cuda, memory); })};
}

void upload(const GpuMemory& memory, const InputArray& packed, std::uintptr_t stream) {
  require(packed.size() == memory.writable_count && packed.dtype() == memory.dtype, "the arrays differ");
  const gpu::StreamScope scope(stream_at(stream));
  copy_bytes(Device::cpu, packed.data(), Device::cuda, memory.data, packed.nbytes());
  finish(Device::cuda);
}

void download(const GpuMemory& memory, const HostArray& packed) {
  require(packed.size() == memory.writable_count && packed.dtype() == memory.dtype, "the arrays differ");
  const gpu::StreamScope scope(nullptr, memory.gpu);
  copy_bytes(Device::cuda, memory.data, Device::cpu, packed.data(), packed.nbytes());
}

ImageView view_in(const GpuMemory& memory, const Shape& shape, const Strides& strides) {
  const std::ptrdiff_t size = memory.dtype.bits / 8;
  return {memory.data,
          element_type_of(memory.dtype),
          static_cast<int>(shape.at(0)),
          static_cast<int>(shape.at(1)),
          static_cast<int>(shape.at(2)),
          strides.at(0) * size,
          strides.at(1) * size,
          strides.at(2) * size,
          Device::cuda};
}

nb::ndarray<nb::array_api> lend(const GpuMemory& memory, const Shape& shape, const Strides& strides) {
  return {memory.data,
          shape.size(),
          shape.data(),
          hand_over(memory.owner).second,
          strides.data(),
          memory.dtype,
          nb::device::cuda::value,
          memory.gpu};
}

}  // namespace

void bind_gpu(nb::module_& module) {
  const auto released = nb::call_guard<nb::gil_scoped_release>();
  nb::class_<GpuMemory>(module, "GpuMemory")
      .def_static("borrow", borrow_array,
                  nb::sig("def borrow(capsule: object, /) -> tuple[GpuMemory, list[int], list[int]]"))
      .def_static("allocate_like", allocate_like, nb::arg("example"), nb::arg("count"), nb::arg("stream"),
                  nb::arg("gpu").none())
      .def_ro("gpu", &GpuMemory::gpu)
      .def_prop_ro("typestr",
                   [](const GpuMemory& memory) {
                     using enum nb::dlpack::dtype_code;
                     const auto code = static_cast<nb::dlpack::dtype_code>(memory.dtype.code);
                     const char kind = code == Float ? 'f' : code == Int ? 'i' : code == Bool ? 'b' : 'u';
                     return kind + std::to_string(memory.dtype.bits / 8);
                   })
      .def("upload", upload, released)
      .def("download", download, nb::arg("packed").noconvert(), released)
      .def("view", view_in, nb::keep_alive<0, 1>())
      .def("lend", lend,
           nb::sig("def lend(self, shape: Sequence[int], strides: Sequence[int], /) -> typing.Any"));
  module.def("current_gpu", gpu::current_index);
  module.def("release_gpu_memory", release_gpu_memory, released);
}

}  // namespace mendfield::python
