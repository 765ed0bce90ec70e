// What every binding file needs. The typed interface that users see is in python/mendfield.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "mendfield/model.h"

namespace mendfield::python {

namespace nb = nanobind;

/// Any element type and strides. `real_array` in Python has made it one that `element_type_of` knows.
using InputArray = nb::ndarray<nb::ro, nb::device::cpu>;
template <class T>
using OutputArray = nb::ndarray<nb::numpy, T>;

ElementType element_type_of(nb::dlpack::dtype dtype);
inline ElementType element_type_of(const InputArray& array) { return element_type_of(array.dtype()); }
nb::dlpack::dtype dtype_of(ElementType type);

/// Python holds a cudaStream_t as a number.
inline void* stream_at(std::uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Moves `owner` to where Python can free it.
template <class Owner>
std::pair<Owner*, nb::capsule> hand_over(Owner owner) {
  auto moved = std::make_unique<Owner>(std::move(owner));
  nb::capsule capsule(moved.get(), [](void* pointer) noexcept { delete static_cast<Owner*>(pointer); });
  return {moved.release(), std::move(capsule)};
}

/// Takes the elements without a copy.
template <class T>
OutputArray<T> to_numpy(std::vector<T> elements, const std::vector<std::size_t>& shape) {
  auto [kept, owner] = hand_over(std::move(elements));
  return {kept->data(), shape.size(), shape.data(), owner};
}

/// Height x width, with a third axis for more than one channel. An empty image is None.
template <class T>
std::optional<OutputArray<T>> to_numpy(Image<T> image) {
  if (image.empty()) return std::nullopt;
  const auto shape = std::vector<std::size_t>{static_cast<std::size_t>(image.height()),
                                              static_cast<std::size_t>(image.width()),
                                              static_cast<std::size_t>(image.channels())};
  auto [kept, owner] = hand_over(std::move(image));
  return OutputArray<T>(kept->row(0), shape[2] == 1 ? 2 : 3, shape.data(), owner);
}

/// Lets other Python threads run during `work()`, which must not touch Python objects.
template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

/// For `def_rw` of an ImageView: the options then keep the viewed array alive.
inline auto keeps_view() { return nb::for_setter(nb::keep_alive<1, 2>()); }
/// For `def_rw` of a std::optional.
inline auto or_none() { return nb::for_setter(nb::arg("value").none()); }

}  // namespace mendfield::python
