// What the CPU's and the GPU's mean field share: the interface, the checks and the order of the sweeps.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gauss/tiling.h"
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

/// One pass over all points, which makes a new Q.
struct Sweep {
  ImageView given{};     ///< Q itself, in place of an update.
  bool receive = false;  ///< The update uses the messages that the last sweep sent.
  bool measure = false;  ///< The largest change of a probability is wanted.
  bool store = false;    ///< Someone will read this Q.
  bool send = false;     ///< Another sweep may follow.
};

/// Throws InvalidInput if there are too many labels, or too many for a grid of this size.
void require_label_count(const PointGrid& grid, int labels);

/// DenseCrf, for code that already runs inside a job. It cannot move, since its filters refer to its tiling.
class Field {
 public:
  Field(const PointGrid& grid, int labels);
  Field(Field&&) = delete;
  virtual ~Field() = default;

  [[nodiscard]] const gauss::Tiling& tiling() const { return tiling_; }
  [[nodiscard]] int labels() const { return labels_; }

  /// If it throws, the old unary stays.
  virtual void set_unary(const ImageView& energies) = 0;
  /// The same, where `fill(tile, energies)` writes the tile's packed points x labels on the host.
  virtual void fill_unary(FunctionRef<void(const gauss::Tile&, float*)> fill) = 0;
  virtual void clamp(const ImageView& labels) = 0;
  /// `features` has one entry, or one per label.
  virtual int add_kernel(std::span<const Features> features, const KernelOptions& options) = 0;
  virtual void set_weight(int kernel, double weight) = 0;
  /// As in KernelOptions.
  virtual void set_compatibility(int kernel, std::span<const double> costs) = 0;
  /// One channel over the grid, which multiplies the kernel's weight at the point that receives.
  virtual void set_gains(int kernel, const ImageView& gains) = 0;
  /// G values, for a kernel that all labels share.
  [[nodiscard]] virtual Image<float> filter(int kernel, const ImageView& values) const = 0;

  /// `on_update(done)` is called on this thread before each update.
  virtual Convergence infer_into(const Schedule& schedule, const CrfOutputs& outputs,
                                 FunctionRef<void(int)> on_update) const = 0;
  [[nodiscard]] virtual FreeEnergy free_energy(const ImageView& probabilities) const = 0;
  /// The derivative by the unary goes to `unary`, which lies in `memory`.
  [[nodiscard]] virtual CrfGradient gradient(const ImageView& by_probabilities, int iterations,
                                             std::span<float> unary, Device memory) const = 0;

 protected:
  /// Checks the schedule and runs its sweeps. `run` returns the largest change, if it is to measure that.
  static Convergence follow(const Schedule& schedule, FunctionRef<float(const Sweep&)> run,
                            FunctionRef<void(int)> on_update);

  static float checked_weight(double weight);
  /// mu transposed: a row of `stride` for each sender. Empty for the Potts model.
  [[nodiscard]] std::vector<float> transposed_costs(std::span<const double> costs, std::size_t stride) const;
  static void require_kernel(int kernel, std::size_t count);

  gauss::Tiling tiling_;
  int labels_;
};

std::unique_ptr<Field> make_field(const PointGrid& grid, int labels, Device device);
/// The GPU's half of `make_field`.
std::unique_ptr<Field> make_device_field(const PointGrid& grid, int labels);

/// Whether the normalisation leaves G symmetric.
inline bool is_symmetric(const FilterOptions& options) {
  return options.normalization == Normalization::symmetric || options.normalization == Normalization::none;
}

/// Throws InvalidInput unless a gradient can pass back through a kernel that has so many filters.
void require_differentiable(std::size_t filters, bool symmetric);

constexpr bool is_probability(float value) {
  constexpr float kRounding = 1e-3F;
  return value >= 0 && value <= 1 + kRounding;
}

/// Whether `value` is a label, or negative to leave its point free.
constexpr bool is_clamp(float value, int labels) {
  return value < 0 ||
         (value < static_cast<float>(labels) && value == static_cast<float>(static_cast<int>(value)));
}

/// Each throws InvalidInput if the values of the point that `where` describes cannot be used.
void require_energies(std::span<const float> energies, FunctionRef<std::string()> where);
void require_probabilities(std::span<const float> probabilities, std::string_view where);
void require_clamp(float value, int labels, std::string_view where);

}  // namespace mendfield::crf
