// The bodies of the kernels in kernels.h: a function `run(kernel, pixels)` for each. A file includes this
// once for each instruction set.
#include "compute/lanes-inl.h"
#include "gated/kernels.h"

MENDFIELD_BEFORE_LANES();
namespace mendfield::gated::MENDFIELD_LANES {

// Declarations, and not a directive, so that they hide the C library's functions of the same names.
namespace lanes = compute::MENDFIELD_LANES::lanes;
using lanes::abs, lanes::exp, lanes::log, lanes::max, lanes::min, lanes::read, lanes::select, lanes::sqrt,
    lanes::write;
using namespace lanes;  // NOLINT(google-build-using-namespace)

// clang-format off
#include "gated/common-inl.h"
#include "gated/scale-inl.h"
#include "gated/features-inl.h"
#include "gated/field-inl.h"
#include "gated/result-inl.h"
#include "gated/loss-inl.h"
// clang-format on

#ifdef MENDFIELD_THRUST

template <class Kernel>
struct AtPixel {
  MENDFIELD_KERNEL void operator()(unsigned i) const {
    const unsigned row = i / raster.width;
    run(kernel, {static_cast<int>(row / raster.height), static_cast<int>(row % raster.height),
                 static_cast<int>(i % raster.width), raster.height, raster.width});
  }

  Kernel kernel;
  Raster raster;
};

struct Launch {
  template <class Kernel>
  void operator()(const Kernel& kernel) const {
    launch(static_cast<unsigned>(raster.pixel_count()), AtPixel<Kernel>{kernel, raster});
  }

  const Raster& raster;
};

#else

/// Whether a kernel's body takes single pixels.
template <class Kernel>
inline constexpr bool kTakesPosition = requires(const Kernel& kernel, Position at) {
  run(kernel, at);
};

struct AlongRow {
  /// The copies let the compiler see that no store changes the arguments.
  template <class Kernel>
  HWY_NOINLINE void operator()(const Kernel& shared_kernel) const {
    constexpr int kStep = kTakesPosition<Kernel> ? 1 : compute::HWY_NAMESPACE::kLanes;
    const Kernel kernel = shared_kernel;  // NOLINT(performance-unnecessary-copy-initialization)
    const auto [image, y, height, width, columns] = row;
    for (const int column : columns) {
      for (int x = column; x < column + kMaxLanes && x < width; x += kStep)
        run(kernel, {image, y, x, height, width});
    }
  }

  const Row& row;
};

#endif

}  // namespace mendfield::gated::MENDFIELD_LANES
MENDFIELD_AFTER_LANES();
