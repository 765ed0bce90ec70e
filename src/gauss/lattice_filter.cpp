#include <algorithm>

#include "gauss/filter.h"
#include "gauss/lattice_kernels.h"

namespace mendfield {
namespace {

class LatticePass final : public FilterPass {
 public:
  LatticePass(const Lattice& lattice, std::size_t stride)
      : lattice_(lattice),
        stride_(stride),
        rows_(lattice.row_count * stride),
        slots_(lattice.most_slots * std::min(stride, kMaxSlotFloats)) {}

  void splat(const Tile& tile, const float* gains, const float* rows) override {
    const TileCorners corners = lattice_.corners_of(tile);
    splat_tile(corners, &lattice_.row_of_slot[corners.first_slot[0]], gains, rows, stride_, slots_.mine(),
               rows_.data());
  }

  void blur() override {
    const std::int64_t grain = stride_ == 1 ? 8192 : 2048;
    parallel_ranges(std::ssize(lattice_.shared), grain / 4, [&](std::int64_t begin, std::int64_t end) {
      add_parts(std::span(lattice_.shared).subspan(begin, end - begin), stride_, rows_.data());
    });
    for (const std::span<const Link> links : lattice_.chains) {
      const auto next_chain = [&](std::int64_t at) {
        while (at > 0 && links[at - 1] % 2 != 0) ++at;
        return links.begin() + at;
      };
      parallel_ranges(std::ssize(links), grain, [&](std::int64_t begin, std::int64_t end) {
        blur_chains({next_chain(begin), next_chain(end)}, stride_, rows_.data());
      });
    }
  }

  void slice(const Tile& tile, const float* gains, float weight, float* rows) override {
    const TileCorners corners = lattice_.corners_of(tile);
    slice_tile(corners, &lattice_.vertex_of_slot[corners.first_slot[0]], gains, weight * lattice_.gain(),
               rows_.data(), stride_, slots_.mine(), rows);
  }

 private:
  const Lattice& lattice_;
  std::size_t stride_;
  RawArray<float> rows_;
  Scratch<float> slots_;
};

class LatticeFilter final : public FilterWithDiagonal {
 public:
  LatticeFilter(const Tiling& tiling, const FeatureReader& features)
      : tiling_(tiling), lattice_(tiling, features) {}

  [[nodiscard]] std::unique_ptr<FilterPass> start(std::size_t stride) const override {
    return std::make_unique<LatticePass>(lattice_, stride);
  }

  [[nodiscard]] AlignedVector<float> diagonal() const override { return own_weights(tiling_, lattice_); }

 private:
  const Tiling& tiling_;
  Lattice lattice_;
};

}  // namespace

std::unique_ptr<FilterWithDiagonal> make_lattice_filter(const Tiling& tiling, const FeatureReader& features) {
  return std::make_unique<LatticeFilter>(tiling, features);
}

}  // namespace mendfield
