// Whole-array steps that device code shares. Only .cu files include this.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compute/device_image.h"
#include "compute/gpu.h"
#include "compute/launch.h"
#include "compute/quad.h"

namespace mendfield::inline compute {

inline Rows make_rows(DeviceBuffer<Quad>& buffer, int rows, int quads) {
  return {buffer.uninitialised(Device::cuda, static_cast<std::size_t>(rows) * quads), quads};
}

template <class Body>
struct ForEachCell {
  int columns;
  Body body;

  MENDFIELD_KERNEL void operator()(std::int64_t i) const {
    const auto row = static_cast<int>(i / columns);
    body(row, static_cast<int>(i - std::int64_t{row} * columns));
  }
};

/// Queues `body(row, column)` for each cell of a table.
template <class Body>
void launch_table(int rows, int columns, const Body& body) {
  launch(std::int64_t{rows} * columns, ForEachCell<Body>{columns, body});
}

/// Waits for the queued work.
template <class T>
std::vector<std::remove_const_t<T>> fetch(Address<T> first, std::size_t count) {
  std::vector<std::remove_const_t<T>> values(count);
  copy_bytes(Device::cuda, first.opaque(), Device::cpu, values.data(), count * sizeof(T));
  return values;
}

/// Waits for the queued work.
inline std::vector<float> fetch_row(ConstRows rows, int row, int channels) {
  return fetch(Address(static_cast<const float*>((rows.data + std::int64_t{row} * rows.quads).opaque())),
               channels);
}

template <class Predicate>
struct KeepFirst {
  Address<int> first;
  Predicate predicate;

  MENDFIELD_KERNEL void operator()(int i) const {
    if (predicate(i)) atomic_min(first[0], i);
  }
};

/// The least i in [0, count) for which `predicate(i)` holds. It waits for the answer.
template <class Predicate>
std::optional<int> find_first(int count, const Predicate& predicate) {
  DeviceBuffer<int> first;
  launch(count, KeepFirst<Predicate>{first.upload(Device::cuda, {&count, 1}), predicate});
  const int found = fetch(first.address(), 1)[0];
  return found < count ? std::optional(found) : std::nullopt;
}

/// A row of `scale` times the channels for each pixel, filled up with `padding`.
Rows read_rows(const DeviceImage& image, float scale, float padding, DeviceBuffer<Quad>& buffer);

/// Calls `write(address)` to fill `out`, which lies in `memory`, through a copy if that is the host's.
template <class T, class Write>
void write_output(std::span<T> out, Device memory, const Write& write) {
  if (memory == Device::cuda) {
    gpu::require_readable("the output", out.data());
    return write(Address(out.data()));
  }
  DeviceBuffer<T> copy;
  write(copy.uninitialised(Device::cuda, out.size()));
  copy.download(out);
}

/// Packs the first `channels` of each row into `out`, which lies in `memory`.
void write_rows(ConstRows rows, int channels, std::span<float> out, Device memory);

}  // namespace mendfield::inline compute
