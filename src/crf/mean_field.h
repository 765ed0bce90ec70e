// Mean field on the CPU, tile by tile.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "crf/field.h"
#include "crf/messages.h"

namespace mendfield::crf {

class MeanField final : public Field {
 public:
  MeanField(const PointGrid& grid, int labels);

  void fill_unary(FunctionRef<void(const gauss::Tile&, float*)> fill) override;
  void set_unary(const ImageView& energies) override;
  void clamp(const ImageView& labels) override;
  int add_kernel(std::span<const Features> features, const KernelOptions& options) override {
    return add_kernel(features, options, {});
  }
  /// `wanted` is as for NormalizedFilter.
  int add_kernel(std::span<const Features> features, const KernelOptions& options,
                 std::span<const std::uint8_t> wanted);
  void set_weight(int kernel, double weight) override;
  void set_compatibility(int kernel, std::span<const double> costs) override;
  void set_gains(int kernel, const ImageView& gains) override;
  [[nodiscard]] Image<float> filter(int kernel, const ImageView& values) const override;

  /// Writes packed points x labels.
  Convergence infer(const Schedule& schedule, float* probabilities, FunctionRef<void(int)> on_update) const;
  Convergence infer_into(const Schedule& schedule, const CrfOutputs& outputs,
                         FunctionRef<void(int)> on_update) const override;
  [[nodiscard]] FreeEnergy free_energy(const ImageView& probabilities) const override;
  [[nodiscard]] CrfGradient gradient(const ImageView& by_probabilities, int iterations,
                                     std::span<float> unary, Device memory) const override;

 private:
  class Inference;
  friend class RecordedInference;

  [[nodiscard]] const float* energies_of(const gauss::Tile& tile) const {
    return unary_ ? &unary_[tile.offset * labels_] : no_energies_.data();
  }
  void hold_clamped(const gauss::Tile& tile, std::size_t stride, float* rows) const;
  void read_probabilities(const gauss::Tile& tile, const ImageView& array, std::size_t stride,
                          float* rows) const;

  Buffer<float> unary_;             ///< Packed points x labels, in tile order. Empty until it is set.
  std::vector<float> no_energies_;  ///< One tile of zeros.
  std::vector<float> clamped_;      ///< A label or a negative number, in tile order. Empty if all are free.
  std::vector<PairwiseTerm> terms_;
};

/// The index of the largest channel at each pixel; the lowest of equals.
Image<std::int32_t> most_probable(const Image<float>& probabilities);

}  // namespace mendfield::crf
