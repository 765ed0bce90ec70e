#include <algorithm>
#include <memory>

#include "gauss/filter.h"

#include "compute/scratch.h"
#include "core/platform.h"
#include "gauss/lattice_kernels.h"

namespace mendfield::gauss {
namespace {

/// Gives the memory under these values back to the system.
void discard(std::span<float> values) { platform::discard_pages(values.data(), values.size_bytes()); }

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
    const std::span shared(lattice_.shared.data(), lattice_.shared_count);
    parallel_ranges(std::ssize(shared), 1024, [&](std::int64_t begin, std::int64_t end) {
      add_parts(shared.subspan(begin, end - begin), lattice_.row_of_part.data(), stride_, rows_.data());
    });
    // Moving a small lattice between cores at each axis would take longer than blurring it on one.
    constexpr int kFewVertices = 20000;
    for (const Chains& chains : lattice_.chains) {
      if (lattice_.vertex_count <= kFewVertices) {
        blur_chains(chains.all(), stride_, rows_.data());
      } else {
        parallel_for(chains.part_count(),
                     [&](int part) { blur_chains(chains.part(part), stride_, rows_.data()); });
      }
    }
  }

  void slice(const Tile& tile, const float* gains, float weight, float* rows) override {
    slice_tile(lattice_.corners_of(tile), lattice_.patches[tile.index], gains, weight * lattice_.gain(),
               rows_.data(), stride_, slots_.mine(), rows);
  }

  void finish_before(const Tile& tile) override {
    const std::span later = std::span(lattice_.patches).subspan(tile.index);
    const int needed = std::ranges::min_element(later, {}, &Patch::least_vertex)->least_vertex;
    discard({rows_.data(), needed * stride_});
    discard({&rows_[lattice_.vertex_count * stride_], &rows_[lattice_.row_count * stride_]});
  }

 private:
  const Lattice& lattice_;
  std::size_t stride_;
  Buffer<float> rows_;
  Scratch<float> slots_;
};

class LatticeFilter final : public Filter {
 public:
  explicit LatticeFilter(Lattice lattice) : lattice_(std::move(lattice)) {}

  [[nodiscard]] std::unique_ptr<FilterPass> start(std::size_t stride) const override {
    return std::make_unique<LatticePass>(lattice_, stride);
  }

 private:
  Lattice lattice_;
};

}  // namespace

std::unique_ptr<Filter> make_lattice_filter(const Tiling& tiling, const FeatureReader& features,
                                            AlignedVector<float>* diagonal) {
  return std::make_unique<LatticeFilter>(Lattice(tiling, features, diagonal));
}

}  // namespace mendfield::gauss
