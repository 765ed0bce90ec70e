// Runs a kernel over a raster on a GPU, and along a row on the CPU. It follows the bodies that it calls.

#ifdef MENDFIELD_THRUST

template <class Place>
MENDFIELD_KERNEL Place site_of(unsigned i, const Raster& raster) {
  const unsigned row = i / raster.width;
  return {static_cast<int>(row / raster.height), static_cast<int>(row % raster.height),
          static_cast<int>(i % raster.width), raster.height, raster.width};
}

template <class Kernel>
struct AtPixel {
  MENDFIELD_KERNEL void operator()(unsigned i) const {
    const auto [image, y, x, height, width] = site_of<Position>(i, raster);
    run(kernel, {image, y, x, height, width});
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

/// The copies let the compiler see that no store changes the arguments.
template <class Kernel>
HWY_INLINE void run_along(const Kernel kernel,
                          const Row row) {  // NOLINT(performance-unnecessary-value-param)
  constexpr int kStep = kTakesPosition<Kernel> ? 1 : compute::HWY_NAMESPACE::kLanes;
  for (const int column : row.columns) {
    if constexpr (kStep == kMaxLanes) {
      run(kernel, {row.image, row.y, column, row.height, row.width});
    } else {
      for (int x = column; x < column + kMaxLanes && x < row.width; x += kStep)
        run(kernel, {row.image, row.y, x, row.height, row.width});
    }
  }
}

struct AlongRow {
  template <class Kernel>
  HWY_NOINLINE void operator()(const Kernel& kernel) const {
    run_along(kernel, row);
  }

  const Row& row;
};

#endif
