// A fully connected conditional random field with Gaussian kernels, solved by mean field (Krähenbühl and
// Koltun, 2011). Each update is, for all points at once,
//
//   Q_i(l) <- softmax over l of  -U_i(l) - sum over kernels of  weight sum over k of mu(l, k) (G Q(k))_i
//
// where G is the kernel's normalised Gaussian filter and mu its compatibility.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "mendfield/filter.h"

namespace mendfield {

inline constexpr int kMaxLabels = 4096;

struct KernelOptions {
  double weight = 1;
  /// mu: labels x labels costs, row by row. By default -identity, which is the Potts model.
  std::vector<double> compatibility{};
  FilterOptions filter{};
};

struct InferenceOptions {
  int iterations = 10;
  /// Stops once an update changes no probability by more than this. 0 runs every iteration.
  double tolerance = 1e-3;
  /// The first Q, with a channel per label. By default softmax(-U).
  ImageView start{};
  RunOptions run{};
};

struct CrfResult {
  Image<float> probabilities;  ///< A channel per label.
  Image<std::int32_t> labels;  ///< The most probable label; the lowest of equals.
  Summary summary;
};

/// The caller's packed arrays for a result.
struct CrfOutputs {
  std::span<float> probabilities;    ///< Points x labels.
  std::span<std::int64_t> labels{};  ///< One for each point. Optional.
  Device memory = Device::cpu;       ///< Where both lie.
};

/// The parts of the free energy that mean field lowers.
struct FreeEnergy {
  double unary = 0;     ///< sum of Q U
  double pairwise = 0;  ///< 1/2 sum of weight Q . mu G Q
  double entropy = 0;   ///< -sum of Q log Q

  [[nodiscard]] double total() const { return unary + pairwise - entropy; }
  FreeEnergy& operator+=(const FreeEnergy& part) {
    return *this = {unary + part.unary, pairwise + part.pairwise, entropy + part.entropy};
  }
};

/// The derivatives of a loss.
struct CrfGradient {
  Image<float> unary;
  std::vector<double> weights;  ///< For each kernel.
  /// For each kernel, row by row. Empty for one that was added without a compatibility.
  std::vector<std::vector<double>> compatibilities;
};

namespace crf {
class Field;
}

/// Every array is over the grid, and is copied. Kernels are built once and serve any number of unaries.
/// Several threads may call the const members at once.
class DenseCrf {
 public:
  /// The unary starts at 0. The CRF lives on `device`, which the RunOptions of every step must name too. On
  /// the GPU its arrays may come from either memory, and it stays on the GPU that is current now.
  DenseCrf(const PointGrid& grid, int labels, Device device = Device::cpu);
  DenseCrf(DenseCrf&&) noexcept;
  DenseCrf& operator=(DenseCrf&&) noexcept;
  ~DenseCrf();

  /// U, with a channel per label: lower is likelier, and +inf rules a label out.
  void set_unary(const ImageView& energies, const RunOptions& run = {});
  /// Holds each point at its label, or leaves it free where that is negative. No view frees every point.
  void clamp(const ImageView& labels, const RunOptions& run = {});

  /// Adds a kernel that all labels share, and returns its number.
  int add_kernel(const Features& features, const KernelOptions& options = {}, const RunOptions& run = {});
  /// Adds a kernel in which Q(k) is filtered in the features of label k.
  int add_kernel(std::span<const Features> per_label, const KernelOptions& options = {},
                 const RunOptions& run = {});
  void set_weight(int kernel, double weight);

  [[nodiscard]] CrfResult infer(const InferenceOptions& options = {}) const;
  /// As `infer`, into the caller's packed array of points x labels, which may be `options.start`.
  Summary infer_into(std::span<float> probabilities, const InferenceOptions& options = {}) const;
  /// As `infer_into`, with the labels too, and into GPU memory if the CRF lives there.
  Summary infer_to(const CrfOutputs& outputs, const InferenceOptions& options = {}) const;

  [[nodiscard]] FreeEnergy free_energy(const ImageView& probabilities, const RunOptions& run = {}) const;

  /// Takes the derivative of a loss by the probabilities after exactly `iterations` updates back through
  /// them. Every kernel must be shared by all labels, and have the normalization `symmetric` or `none`.
  [[nodiscard]] CrfGradient gradient(const ImageView& by_probabilities, int iterations,
                                     const RunOptions& run = {}) const;
  /// As `gradient`, but the derivative by the unary goes to the caller's packed array, which lies in
  /// `memory`.
  CrfGradient gradient_to(std::span<float> unary, Device memory, const ImageView& by_probabilities,
                          int iterations, const RunOptions& run = {}) const;

 private:
  std::optional<int> gpu_;
  std::unique_ptr<crf::Field> field_;
};

}  // namespace mendfield
