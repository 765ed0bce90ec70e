// Inference's kernels on the CPU.
#include "gated/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gated/kernels.cpp"
#include <hwy/foreach_target.h>

#include "gated/kernels-inl.h"

namespace mendfield::gated::HWY_NAMESPACE {

void run_forward(const ForwardKernel& kernel, const Row& row) { std::visit(AlongRow{row}, kernel); }

template <Feature kFeature>
HWY_ATTR void run_listed(const ComputeFeatures& kernel, int i, const Row& row) {
  const FeatureList& list = kernel.features;
  run_along(OneFeature<kFeature>{kernel.input, kernel.out, list.first_channels[i], list.like_support}, row);
}

template <std::size_t... kAll>
constexpr auto feature_runners(std::index_sequence<kAll...> /*all*/) {
  return std::array{&run_listed<static_cast<Feature>(kAll)>...};
}

void run_features(const ComputeFeatures& kernel, const Row& row) {
  static constexpr auto kRunners = feature_runners(std::make_index_sequence<kFeatures.size()>());
  for (int i = 0; i < kernel.features.count; ++i)
    kRunners[static_cast<std::size_t>(kernel.features.features[i])](kernel, i, row);
}

}  // namespace mendfield::gated::HWY_NAMESPACE

#if HWY_ONCE
namespace mendfield::gated {

HWY_EXPORT(run_forward);
void run_row(const ForwardKernel& kernel, const Row& row) { HWY_DYNAMIC_DISPATCH(run_forward)(kernel, row); }

HWY_EXPORT(run_features);
void run_row(const ComputeFeatures& kernel, const Row& row) {
  HWY_DYNAMIC_DISPATCH(run_features)(kernel, row);
}

}  // namespace mendfield::gated
#endif
