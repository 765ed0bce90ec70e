// Rows of floats as a GPU moves them best: 16 bytes for each thread.
#pragma once

#include <cstdint>

#include "compute/address.h"

namespace mendfield::inline compute {

struct alignas(16) Quad {
  float lanes[4];  // NOLINT(*-avoid-c-arrays)

  MENDFIELD_ANYWHERE float& operator[](int lane) { return lanes[lane]; }
  MENDFIELD_ANYWHERE float operator[](int lane) const { return lanes[lane]; }

  [[nodiscard]] MENDFIELD_ANYWHERE float dot(Quad other) const {
    return lanes[0] * other[0] + lanes[1] * other[1] + lanes[2] * other[2] + lanes[3] * other[3];
  }
  /// this += factor * other.
  MENDFIELD_ANYWHERE Quad& add(float factor, Quad other) {
    for (int lane = 0; lane < 4; ++lane) lanes[lane] += factor * other[lane];
    return *this;
  }
};

constexpr int quads_for(int channels) { return (channels + 3) / 4; }

/// A packed array on the device with a row of `quads` for each point. `Element` is Quad or const Quad.
template <class Element>
struct RowsOf {
  Address<Element> data;
  int quads = 0;

  RowsOf() = default;
  MENDFIELD_ANYWHERE RowsOf(Address<Element> first, int row_quads) : data(first), quads(row_quads) {}
  template <class Other>
  // NOLINTNEXTLINE(google-explicit-constructor): adds const
  MENDFIELD_ANYWHERE RowsOf(RowsOf<Other> other) : data(other.data), quads(other.quads) {}

  MENDFIELD_KERNEL Element& operator()(int row, int quad) const {
    return data[std::int64_t{row} * quads + quad];
  }
  MENDFIELD_KERNEL auto& channel(int row, int channel) const {
    return (*this)(row, channel / 4).lanes[channel % 4];
  }
};
using Rows = RowsOf<Quad>;
using ConstRows = RowsOf<const Quad>;

}  // namespace mendfield::inline compute
