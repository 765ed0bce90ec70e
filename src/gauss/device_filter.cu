#include "gauss/device_filter.h"

#include <cmath>

#include "gauss/device_matrix.h"
#include "gauss/filter.h"

namespace mendfield::gauss {
namespace {

FeaturePlanes read_features(const Tiling& tiling, const FeatureWidths& widths, const ImageView& view) {
  const PointGrid grid = tiling.grid();
  const auto count = static_cast<int>(grid.point_count());
  const int dimensions = widths.dimensions();
  const auto axes = static_cast<int>(widths.position_widths().size());
  DeviceBuffer<std::byte> copy;
  const DeviceImage values = device_image("the array of features", view, Device::cuda, copy);
  DeviceBuffer<float> width_buffer;
  const Address<const float> width = width_buffer.upload(Device::cuda, widths.widths());

  FeaturePlanes features{{}, count, dimensions};
  const Address<float> planes =
      features.values.uninitialised(Device::cuda, std::size_t{1} * count * dimensions);
  const std::optional<int> bad = find_first(count, [=] MENDFIELD_LAMBDA(int point) {
    const int row = point / grid.width;
    const int x = point % grid.width;
    bool usable = true;
    for (int k = 0; k < dimensions; ++k) {
      const int position = k == 0 ? x : k == 1 ? row % grid.height : row / grid.height;
      const float feature = (k < axes ? static_cast<float>(position) : values(row, x, k - axes)) / width[k];
      planes[std::int64_t{k} * count + point] = feature;
      usable = usable && std::abs(feature) <= kLargestFeature;
    }
    return !usable;
  });
  for (int k = 0; bad && k < dimensions; ++k) {
    widths.require_usable(k, fetch(planes + (std::int64_t{k} * count + *bad), 1)[0], tiling.describe(*bad));
  }
  return features;
}

template <class T>
void fill(Address<T> values, int count, T value) {
  launch(count, [=] MENDFIELD_LAMBDA(int i) { values[i] = value; });
}

void read_trust(const Tiling& tiling, const ImageView& view, Address<float> gains) {
  const auto count = static_cast<int>(tiling.grid().point_count());
  if (!view.given()) return fill(gains, count, 1.0F);
  DeviceBuffer<std::byte> copy;
  const DeviceImage trust = device_array(tiling, "trust", view, 1, copy);
  const std::optional<int> bad = find_first(count, [=] MENDFIELD_LAMBDA(int point) {
    const float value = gains[point] = trust(point / trust.width, point % trust.width);
    return !(value >= 0 && value <= 1);
  });
  if (bad) refuse_trust(fetch(gains + *bad, 1)[0], tiling.describe(*bad));
}

/// `before` holds the trust. Both get their share of the division by the sums K trust.
void normalize(const DeviceMatrix& matrix, int count, Normalization normalization, Address<const float> own,
               Address<float> before, Address<float> after) {
  DeviceBuffer<Quad> ones_buffer;
  DeviceBuffer<Quad> sums_buffer;
  const Rows ones = make_rows(ones_buffer, count, 1);
  const Rows sums = make_rows(sums_buffer, count, 1);
  if (normalization != Normalization::none) {
    fill(ones.data, count, Quad{{1, 0, 0, 0}});
    fill(after, count, 1.0F);
    matrix.multiply({ones, before, after, own, 1, {}, sums});
  }
  launch(count, [=] MENDFIELD_LAMBDA(int point) {
    const float trust = after[point] = before[point];
    if (normalization == Normalization::none) return;
    const float sum = sums(point, 0)[0];
    const float divisor = normalization == Normalization::symmetric ? std::sqrt(sum) : sum;
    const float gain = sum > kLeastKernelSum ? trust / divisor : 0;
    if (normalization != Normalization::after) before[point] = gain;
    if (normalization != Normalization::before) after[point] = gain;
  });
}

class NormalizedMatrix final : public DeviceFilter {
 public:
  NormalizedMatrix(const Tiling& tiling, const Features& features, const FilterOptions& options) {
    const FeatureWidths widths(tiling, features);
    const auto count = static_cast<int>(tiling.grid().point_count());
    method_ = options.method.value_or(pick_filter_method(tiling, widths));
    require_method_fits(tiling, widths, method_);
    if (!options.own_term && method_ != FilterMethod::exact) {
      fill(own_.uninitialised(Device::cuda, count), count, 1.0F);
    }
    if (method_ == FilterMethod::separable) {
      matrix_ = make_separable_matrix(tiling.grid(), widths);
    } else if (method_ == FilterMethod::exact) {
      matrix_ = make_exact_matrix(read_features(tiling, widths, features.values), options.own_term);
    } else {
      matrix_ = make_lattice_matrix(read_features(tiling, widths, features.values), own_.address());
    }
    read_trust(tiling, options.trust, before_.uninitialised(Device::cuda, count));
    normalize(*matrix_, count, options.normalization, own_.address(), before_.address(),
              after_.uninitialised(Device::cuda, count));
  }

  [[nodiscard]] FilterMethod method() const override { return method_; }

  void apply(ConstRows in, float weight, ConstRows base, Rows out) const override {
    matrix_->multiply({in, before_.address(), after_.address(), own_.address(), weight, base, out});
  }

 private:
  FilterMethod method_;
  std::unique_ptr<DeviceMatrix> matrix_;
  DeviceBuffer<float> before_;
  DeviceBuffer<float> after_;
  DeviceBuffer<float> own_;
};

}  // namespace

std::unique_ptr<DeviceFilter> make_device_filter(const Tiling& tiling, const Features& features,
                                                 const FilterOptions& options) {
  return std::make_unique<NormalizedMatrix>(tiling, features, options);
}

void filter_on_device(const Tiling& tiling, const DeviceFilter& filter, const ImageView& values,
                      std::span<float> out, Device memory) {
  const auto count = static_cast<int>(tiling.grid().point_count());
  const int channels = values.channels;
  DeviceBuffer<std::byte> copy;
  DeviceBuffer<Quad> in_buffer;
  const ConstRows in =
      read_rows(device_array(tiling, "the array of values", values, 0, copy), 1, 0, in_buffer);
  const std::optional<int> bad = find_first(count, [=] MENDFIELD_LAMBDA(int point) {
    bool finite = true;
    for (int c = 0; c < channels; ++c) finite = finite && std::abs(in.channel(point, c)) < INFINITY;
    return !finite;
  });
  if (bad) require_finite_values(fetch_row(in, *bad, channels), tiling.describe(*bad));

  DeviceBuffer<Quad> out_buffer;
  const Rows filtered = make_rows(out_buffer, count, in.quads);
  filter.apply(in, 1, {}, filtered);
  write_rows(filtered, channels, out, memory);
}

}  // namespace mendfield::gauss
