// The engine behind DenseCrf, for code that already runs inside a job.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "crf/messages.h"
#include "mendfield/crf.h"

namespace mendfield::crf {

struct Schedule {
  int iterations = 0;
  double tolerance = 0;
  ImageView start{};
};

struct Convergence {
  StopReason reason = StopReason::completed;
  int iterations = 0;
  float last_change = 0;  ///< Measured only if there is a tolerance.
};

/// Throws InvalidInput if there are too many labels, or too many for a grid of this size.
void require_label_count(const PointGrid& grid, int labels);

/// It cannot move, since its filters refer to its tiling.
class MeanField {
 public:
  MeanField(const PointGrid& grid, int labels);
  MeanField(MeanField&&) = delete;

  [[nodiscard]] const gauss::Tiling& tiling() const { return tiling_; }
  [[nodiscard]] int labels() const { return labels_; }

  /// `fill(tile, energies)` writes the tile's packed points x labels. If it throws, the old unary stays.
  void fill_unary(FunctionRef<void(const gauss::Tile&, float*)> fill);
  void set_unary(const ImageView& energies);
  void clamp(const ImageView& labels);
  /// `features` has one entry, or one per label. `wanted` is as for NormalizedFilter.
  int add_kernel(std::span<const Features> features, const KernelOptions& options,
                 std::span<const std::uint8_t> wanted = {});
  void set_weight(int kernel, double weight);
  /// As in KernelOptions.
  void set_compatibility(int kernel, std::span<const double> costs);
  /// One channel over the grid, which multiplies the kernel's weight at the point that receives.
  void set_gains(int kernel, const ImageView& gains);
  /// G values, for a kernel that all labels share.
  [[nodiscard]] Image<float> filter(int kernel, const ImageView& values) const;

  /// Writes packed points x labels. `on_update(done)` is called on this thread before each update.
  Convergence infer(const Schedule& schedule, float* probabilities, FunctionRef<void(int)> on_update) const;
  [[nodiscard]] FreeEnergy free_energy(const ImageView& probabilities) const;

 private:
  class Inference;
  friend class RecordedInference;

  [[nodiscard]] const float* energies_of(const gauss::Tile& tile) const {
    return unary_ ? &unary_[tile.offset * labels_] : no_energies_.data();
  }
  void hold_clamped(const gauss::Tile& tile, std::size_t stride, float* rows) const;
  void read_probabilities(const gauss::Tile& tile, const ImageView& array, std::size_t stride,
                          float* rows) const;

  gauss::Tiling tiling_;
  int labels_;
  Buffer<float> unary_;             ///< Packed points x labels, in tile order. Empty until it is set.
  std::vector<float> no_energies_;  ///< One tile of zeros.
  std::vector<float> clamped_;      ///< A label or a negative number, in tile order. Empty if all are free.
  std::vector<PairwiseTerm> terms_;
};

/// The index of the largest channel at each pixel; the lowest of equals.
Image<std::int32_t> most_probable(const Image<float>& probabilities);

}  // namespace mendfield::crf
