// The Gaussian sum itself. Points are sorted into the leaves of a k-d tree. A leaf of receivers lies in SIMD
// lanes, and lists the senders within reach of its bounding box.
#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "compute/scratch.h"
#include "gauss/filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gauss/exact.cpp"
#include <hwy/foreach_target.h>

#include "compute/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mendfield::gauss::HWY_NAMESPACE {

using namespace compute::HWY_NAMESPACE;

namespace {

constexpr Floats kFloats;

/// Lists the senders, whose features are planes `plane_size` apart, that come within reach of the
/// box round a leaf. Returns how many there are.
std::size_t list_senders(const float* leaf, int dimensions, const float* planes, std::size_t plane_size,
                         int* senders) {
  const auto reach = hn::Set(kFloats, kExactReach);
  constexpr hn::RebindToSigned<Floats> kIndices;
  std::array<float, kMaxFeatureDimensions> low{};
  std::array<float, kMaxFeatureDimensions> high{};
  for (int k = 0; k < dimensions; ++k, leaf += kMaxLanes) {
    low[k] = *std::min_element(leaf, leaf + kMaxLanes);
    high[k] = *std::max_element(leaf, leaf + kMaxLanes);
  }
  std::size_t count = 0;
  for (std::size_t j = 0; j < plane_size; j += hn::Lanes(kFloats)) {
    auto distance = hn::Zero(kFloats);
    for (int k = 0; k < dimensions; ++k) {
      const auto feature = hn::Load(kFloats, planes + k * plane_size + j);
      const auto gap = feature - hn::Clamp(feature, hn::Set(kFloats, low[k]), hn::Set(kFloats, high[k]));
      distance = hn::MulAdd(gap, gap, distance);
    }
    const auto near = hn::RebindMask(kIndices, distance <= reach);
    if (hn::AllFalse(kIndices, near)) continue;
    count += hn::CompressStore(hn::Iota(kIndices, static_cast<int>(j)), near, kIndices, senders + count);
  }
  return count;
}

/// Keeps the senders that reach a point of the leaf, and writes weights[s][lane] for them. A sender that is
/// the lane's `left_out` gets 0. Returns how many it kept.
std::size_t weigh_senders(const float* leaf, int dimensions, const int* left_out, const float* planes,
                          std::size_t plane_size, std::span<int> senders, float* weights) {
  constexpr hn::RebindToSigned<Floats> kIndices;
  std::size_t kept = 0;
  for (const int sender : senders) {
    bool out_of_reach = true;
    for (std::size_t lane = 0; lane < kMaxLanes; lane += hn::Lanes(kFloats)) {
      auto distance = hn::Zero(kFloats);
      for (std::size_t k = 0; k < static_cast<std::size_t>(dimensions); ++k) {
        const auto gap = hn::Load(kFloats, leaf + k * kMaxLanes + lane) -
                         hn::Set(kFloats, planes[k * plane_size + sender]);
        distance = hn::MulAdd(gap, gap, distance);
      }
      out_of_reach &= hn::AllTrue(kFloats, distance > hn::Set(kFloats, kExactReach));
      const auto own = hn::LoadU(kIndices, left_out + lane) == hn::Set(kIndices, sender);
      const auto weight = exp_of_negative(kFloats, distance * hn::Set(kFloats, -0.5F));
      hn::Store(hn::IfThenZeroElse(hn::RebindMask(kFloats, own), weight), kFloats,
                weights + kept * kMaxLanes + lane);
    }
    senders[kept] = sender;
    kept += out_of_reach ? 0 : 1;
  }
  return kept;
}

/// sums[lane] = sum over s of weights[s][lane] values[senders[s] * stride].
void sum_senders(const float* weights, std::span<const int> senders, const float* values, std::size_t stride,
                 float* sums) {
  for (std::size_t lane = 0; lane < kMaxLanes; lane += hn::Lanes(kFloats)) {
    auto even = hn::Zero(kFloats);
    auto odd = hn::Zero(kFloats);
    for (std::size_t s = 0; s < senders.size(); ++s) {
      const auto value = hn::Set(kFloats, values[senders[s] * stride]);
      even = hn::MulAdd(hn::Load(kFloats, weights + s * kMaxLanes + lane), value, even);
      std::swap(even, odd);
    }
    hn::StoreU(even + odd, kFloats, sums + lane);
  }
}

}  // namespace
}  // namespace mendfield::gauss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::gauss {
namespace {

HWY_EXPORT(list_senders);
HWY_EXPORT(weigh_senders);
HWY_EXPORT(sum_senders);

class ExactFilter final : public Filter {
 public:
  ExactFilter(const Tiling& tiling, const FeatureReader& features, bool own_term,
              std::span<const std::uint8_t> wanted)
      : dimensions_(features.dimensions()),
        plane_size_(tiling.padded_count()),
        own_term_(own_term),
        planes_(plane_size_ * dimensions_, std::numeric_limits<float>::max()) {
    Buffer<float> tile_planes(tiling.plane_size() * dimensions_);
    for (const Tile& tile : tiling.tiles()) {
      features.read(tile, tile_planes.data());
      for (int k = 0; k < dimensions_; ++k) {
        std::copy_n(&tile_planes[k * tiling.plane_size()], tile.count,
                    &planes_[k * plane_size_ + tile.offset]);
      }
      tiling.for_each_row(tile, [&](int row, int at) {
        for (int x = 0; x < tile.width; ++x) {
          if (!wanted.empty() && wanted[tiling.first_point(tile, row) + x] == 0) continue;
          receivers_.push_back(static_cast<int>(tile.offset) + at + x);
        }
      });
    }
    sort_into_leaves(receivers_);
    if (!receivers_.empty()) receivers_.resize(round_up_to_lanes(receivers_.size()), receivers_.back());
    if (receivers_.size() * plane_size_ <= kMostStoredWeights) store_weights();
  }

  [[nodiscard]] std::unique_ptr<FilterPass> start(std::size_t stride) const override {
    return std::make_unique<Pass>(*this, stride);
  }

 private:
  static constexpr std::size_t kMostStoredWeights = std::size_t{1} << 24U;

  struct StoredLeaf {
    std::vector<int> senders;
    Buffer<float> weights;
  };

  /// Room for the senders and weights of one leaf per thread.
  struct LeafScratch {
    explicit LeafScratch(std::size_t points) : senders(points), weights(points * kMaxLanes) {}
    Scratch<int> senders;
    Scratch<float> weights;
  };

  class Pass final : public FilterPass {
   public:
    Pass(const ExactFilter& filter, std::size_t stride)
        : filter_(filter),
          stride_(stride),
          inputs_(filter.plane_size_ * stride),
          outputs_(filter.plane_size_ * stride),
          scratch_(filter.plane_size_) {}

    void splat(const Tile& tile, const float* gains, const float* rows) override {
      scale_rows(rows, gains, tile.count, stride_, &inputs_[tile.offset * stride_]);
    }

    void blur() override {
      parallel_for(filter_.leaf_count(), [&](int leaf) {
        if (filter_.stored_.empty())
          return receive(leaf, filter_.weigh(leaf, scratch_), scratch_.weights.mine());
        receive(leaf, filter_.stored_[leaf].senders, filter_.stored_[leaf].weights.data());
      });
    }

    void slice(const Tile& tile, const float* gains, float weight, float* rows) override {
      add_scaled_rows(&outputs_[tile.offset * stride_], gains, weight, tile.count, stride_, rows);
    }

   private:
    void receive(std::size_t leaf, std::span<const int> senders, const float* weights) {
      const int* receivers = &filter_.receivers_[leaf * kMaxLanes];
      std::array<float, kMaxLanes> sums{};
      for (std::size_t channel = 0; channel < stride_; ++channel) {
        HWY_DYNAMIC_DISPATCH(sum_senders)(weights, senders, &inputs_[channel], stride_, sums.data());
        for (int lane = 0; lane < kMaxLanes; ++lane)
          outputs_[receivers[lane] * stride_ + channel] = sums[lane];
      }
    }

    const ExactFilter& filter_;
    std::size_t stride_;
    Buffer<float> inputs_;
    std::vector<float> outputs_;
    LeafScratch scratch_;
  };

  [[nodiscard]] int leaf_count() const { return static_cast<int>(receivers_.size() / kMaxLanes); }

  /// Returns the leaf's senders. Their weights are in this thread's scratch memory.
  std::span<const int> weigh(std::size_t leaf, LeafScratch& scratch) const {
    const int* receivers = &receivers_[leaf * kMaxLanes];
    AlignedVector<float> features(static_cast<std::size_t>(dimensions_) * kMaxLanes);
    std::array<int, kMaxLanes> left_out{};
    for (int lane = 0; lane < kMaxLanes; ++lane) {
      for (int k = 0; k < dimensions_; ++k)
        features[k * kMaxLanes + lane] = planes_[k * plane_size_ + receivers[lane]];
      left_out[lane] = own_term_ ? -1 : receivers[lane];
    }
    int* senders = scratch.senders.mine();
    const std::size_t near = HWY_DYNAMIC_DISPATCH(list_senders)(features.data(), dimensions_, planes_.data(),
                                                                plane_size_, senders);
    return {senders,
            HWY_DYNAMIC_DISPATCH(weigh_senders)(features.data(), dimensions_, left_out.data(), planes_.data(),
                                                plane_size_, {senders, near}, scratch.weights.mine())};
  }

  void store_weights() {
    LeafScratch scratch(plane_size_);
    stored_.resize(leaf_count());
    parallel_for(leaf_count(), [&](int leaf) {
      const auto senders = weigh(leaf, scratch);
      stored_[leaf] = {{senders.begin(), senders.end()}, Buffer<float>(senders.size() * kMaxLanes)};
      std::copy_n(scratch.weights.mine(), senders.size() * kMaxLanes, stored_[leaf].weights.data());
    });
  }

  /// Halves the points along their widest feature until each run of kMaxLanes is compact.
  void sort_into_leaves(std::span<int> all) const {
    std::vector<std::span<int>> pending = {all};
    while (!pending.empty()) {
      const std::span<int> points = pending.back();
      pending.pop_back();
      if (points.size() <= kMaxLanes) continue;
      const float* widest = nullptr;
      float extent = -1;
      for (int k = 0; k < dimensions_; ++k) {
        const float* plane = &planes_[k * plane_size_];
        float low = plane[points[0]];
        float high = low;
        for (const int point : points) {
          low = std::min(low, plane[point]);
          high = std::max(high, plane[point]);
        }
        if (high - low > extent) std::tie(widest, extent) = std::pair(plane, high - low);
      }
      const std::size_t half = round_up_to_lanes(points.size() / 2);
      std::ranges::nth_element(points, points.begin() + static_cast<std::ptrdiff_t>(half), {},
                               [widest](int point) { return widest[point]; });
      pending.push_back(points.first(half));
      pending.push_back(points.subspan(half));
    }
  }

  int dimensions_;
  std::size_t plane_size_;
  bool own_term_;
  AlignedVector<float> planes_;     ///< In tile order. The padding is out of every point's reach.
  std::vector<int> receivers_;      ///< Leaf after leaf.
  std::vector<StoredLeaf> stored_;  ///< Empty if the weights might not fit, and are computed for each blur.
};

}  // namespace

std::unique_ptr<Filter> make_exact_filter(const Tiling& tiling, const FeatureReader& features, bool own_term,
                                          std::span<const std::uint8_t> wanted) {
  return std::make_unique<ExactFilter>(tiling, features, own_term, wanted);
}

}  // namespace mendfield::gauss
#endif
