// A Gaussian on position alone, as one blur along each axis.
#include <array>
#include <vector>

#include "gauss/device_matrix.h"
#include "gauss/filter.h"

namespace mendfield::gauss {
namespace {

/// A thread computes this many neighbours along the axis, so that it loads each input once for all of them.
constexpr int kRun = 8;

/// The grid's points as outer x length x inner.
struct Axis {
  int outer = 0;
  int length = 0;
  int inner = 0;
  int reach = 0;
  Address<const float> taps;  ///< The centre of a table that ends in kRun zeros on both sides.
};

/// The first blur reads the product's input in place of `from`, and the last stores in place of `to`.
template <bool kFirst, bool kLast>
struct BlurAxis {
  Axis axis;
  Product product;
  ConstRows from;
  Rows to;

  MENDFIELD_KERNEL void operator()(int task, int quad) const {
    const int runs = (axis.length + kRun - 1) / kRun;
    const int line = task / axis.inner / runs * axis.length * axis.inner + task % axis.inner;
    const int first = task / axis.inner % runs * kRun;
    const int end = std::min(axis.length, first + kRun + axis.reach);
    std::array<Quad, kRun> sums{};
#pragma unroll 4
    for (int at = std::max(0, first - axis.reach); at < end; ++at) {
      const int point = line + at * axis.inner;
      const Quad value = kFirst ? product.input(point, quad) : from(point, quad);
#pragma unroll
      for (int k = 0; k < kRun; ++k) sums[k].add(axis.taps[first + k - at], value);
    }
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      if (first + k >= axis.length) break;
      const int point = line + (first + k) * axis.inner;
      if constexpr (kLast) {
        product.store(point, quad, sums[k]);
      } else {
        to(point, quad) = sums[k];
      }
    }
  }
};

template <bool kFirst, bool kLast>
void blur(const Axis& axis, const Product& product, ConstRows from, Rows to) {
  const int tasks = axis.outer * ((axis.length + kRun - 1) / kRun) * axis.inner;
  launch_table(tasks, product.in.quads, BlurAxis<kFirst, kLast>{axis, product, from, to});
}

class SeparableMatrix final : public DeviceMatrix {
 public:
  SeparableMatrix(const PointGrid& grid, std::span<const float> widths)
      : count_(static_cast<int>(grid.point_count())) {
    const std::array lengths{grid.width, grid.height, grid.slices};
    int inner = 1;
    for (std::size_t a = 0; a < widths.size(); inner *= lengths[a++]) {
      const std::vector<float> half = separable_taps(widths[a], lengths[a]);
      const int reach = static_cast<int>(half.size()) - 1;
      const int centre = reach + kRun;
      std::vector<float> taps(2 * centre + 1);
      for (int t = 0; t <= reach; ++t) taps[centre - t] = taps[centre + t] = half[t];
      axes_.push_back({count_ / lengths[a] / inner, lengths[a], inner, reach,
                       taps_[a].upload(Device::cuda, taps) + centre});
    }
  }

  void multiply(const Product& product) const override {
    std::array<DeviceBuffer<Quad>, 2> buffers;
    Rows blurred = make_rows(buffers[0], count_, product.in.quads);
    blur<true, false>(axes_.front(), product, {}, blurred);
    if (axes_.size() == 3) {
      const Rows next = make_rows(buffers[1], count_, product.in.quads);
      blur<false, false>(axes_[1], product, blurred, next);
      blurred = next;
    }
    blur<false, true>(axes_.back(), product, blurred, {});
  }

 private:
  int count_;
  std::vector<Axis> axes_;  ///< x, y and perhaps z.
  std::array<DeviceBuffer<float>, 3> taps_;
};

}  // namespace

std::unique_ptr<DeviceMatrix> make_separable_matrix(const PointGrid& grid, const FeatureWidths& widths) {
  return std::make_unique<SeparableMatrix>(grid, widths.position_widths());
}

}  // namespace mendfield::gauss
