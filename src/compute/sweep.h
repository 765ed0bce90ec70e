// Runs a chain of kernels over a raster. The chain is written once, as a function that hands each kernel to
// a Sweep in turn.
//
// On a GPU, and in training, the function is called once and each kernel covers all rows. For inference on
// the CPU it is called once for each row, and a kernel runs only as far ahead of the last one as that needs.
// What passes between kernels is then a window of a few rows, which stays in the cache.
//
// A kernel is a struct of arguments for which `run_row(kernel, Row)` and `run_on_gpu(kernel, Raster)` exist.
#pragma once

#include <initializer_list>
#include <span>

#include "compute/raster.h"
#include "compute/region.h"
#include "core/function_ref.h"

namespace mendfield::inline compute {

inline constexpr std::size_t kMaxRowChunks = 48;

/// Part of a row: the kMaxLanes pixels from each of `columns` on, as far as the image goes.
struct Row {
  int image = 0;
  int y = 0;
  int height = 0;
  int width = 0;
  std::span<const int> columns;  ///< At most kMaxRowChunks.
};

/// A kernel's place in the chain.
struct SweepStep {
  /// How many rows beyond their own the later kernels need of this one, together.
  int lead = 0;
  /// Where its output matters. Null is everywhere, and elsewhere the output may hold any finite value.
  const Region* region = nullptr;
  /// Makes a window hold zeros outside the region.
  bool clears_rest = false;
};

class Sweep {
 public:
  /// Every kernel covers all rows, so none may use a window.
  Sweep(Device device, const Raster& raster) : device_(device), raster_(raster) {}

  /// Calls `chain` for each row of each band of one image on the CPU. `lead` is the first kernel's.
  /// The bands get equal shares of `work`, or of all pixels. Results do not depend on them.
  static void in_bands(const Raster& raster, int bands, int lead,
                       FunctionRef<void(const Sweep&, int band)> chain, const Region* work = nullptr);

  /// `written` names the kernel's outputs, which are either all windows or all whole.
  template <class Kernel>
  void run(const Kernel& kernel, const SweepStep& step = {},
           std::initializer_list<PlaneView> written = {}) const {
    if (device_ != Device::cpu) return run_on_gpu(kernel, raster_);
    for_rows(step, written, [&](const Row& row) { run_row(kernel, row); });
  }

  /// As `run`, for host code.
  void for_rows(const SweepStep& step, std::initializer_list<PlaneView> written,
                FunctionRef<void(const Row&)> body) const;

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const Raster& raster() const { return raster_; }

 private:
  Device device_;
  Raster raster_;
  int band_begin_ = 0;
  int band_end_ = 0;  // 0 unless it goes row by row.
  int y_ = 0;         // Where a kernel without a lead is.
};

}  // namespace mendfield::inline compute
