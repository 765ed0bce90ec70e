// The vocabulary of kernels that are written once for every device. `Lanes` holds a value for each of a few
// neighbouring pixels of a row: a SIMD vector on the CPU, and one float on a GPU.
//
// A .cu file includes this once, and a Highway kernel once for each instruction set. Kernels go in a
// namespace MENDFIELD_LANES, between MENDFIELD_BEFORE_LANES() and MENDFIELD_AFTER_LANES().
#if defined(MENDFIELD_COMPUTE_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef MENDFIELD_COMPUTE_LANES_INL_H_
#undef MENDFIELD_COMPUTE_LANES_INL_H_
#else
#define MENDFIELD_COMPUTE_LANES_INL_H_
#endif

#include <cmath>
#include <cstring>

#include "compute/device_image.h"
#include "compute/sweep.h"

#ifdef MENDFIELD_THRUST
#include "compute/launch.h"
#define MENDFIELD_LANES gpu_lanes
#define MENDFIELD_BEFORE_LANES() static_assert(true)
#define MENDFIELD_AFTER_LANES() static_assert(true)
#else
#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>

#include "compute/simd-inl.h"
#define MENDFIELD_LANES HWY_NAMESPACE
#define MENDFIELD_BEFORE_LANES HWY_BEFORE_NAMESPACE
#define MENDFIELD_AFTER_LANES HWY_AFTER_NAMESPACE
#endif

/// Goes before a short loop, so that what depends on its index becomes constant.
#ifdef __CUDACC__
#define MENDFIELD_UNROLL _Pragma("unroll")
#elif defined(MENDFIELD_SANITIZED)
#define MENDFIELD_UNROLL
#else
#define MENDFIELD_UNROLL _Pragma("GCC unroll 9")
#endif

MENDFIELD_BEFORE_LANES();
namespace mendfield::inline compute::MENDFIELD_LANES::lanes {

/// The first of the pixels that a kernel works on at once. A kernel that takes a Position gets single pixels.
struct Site {
  int image;
  int y;
  int x;
  int height;
  int width;
};

MENDFIELD_KERNEL int clamp_index(int i, int count) { return i < 0 ? 0 : i < count ? i : count - 1; }
/// Along one axis, the pixel of the halved image that is second nearest to pixel i.
MENDFIELD_KERNEL int other_parent(int i, int count) {
  return clamp_index(i / 2 + i % 2 * 2 - 1, (count + 1) / 2);
}

/// Several pixels may add to one target. On the CPU, such a kernel must run on one thread.
MENDFIELD_KERNEL void accumulate(float& target, float value) {
#ifdef MENDFIELD_THRUST
  if (value != 0) atomic_add(target, value);
#else
  target += value;
#endif
}

#if defined(MENDFIELD_THRUST) || HWY_TARGET == HWY_SCALAR
#include "compute/one_lane-inl.h"
#else
#include "compute/many_lanes-inl.h"
#endif

MENDFIELD_KERNEL Lanes clamp(Lanes value, Lanes low, Lanes high) { return min(max(value, low), high); }
MENDFIELD_KERNEL Lanes where(Mask mask, Lanes value) { return select(mask, value, 0.0F); }

MENDFIELD_KERNEL std::ptrdiff_t index_of(const PlaneView& view, const Site& at, int channel, Offset step) {
  return view.index(channel, at.image, at.y + step.y, at.x + step.x);
}
MENDFIELD_KERNEL Lanes get(const PlaneView& view, const Site& at, int channel = 0, Offset step = {}) {
  return load_lanes(view.first[index_of(view, at, channel, step)]);
}
/// A view that is not given holds zeros.
MENDFIELD_KERNEL Lanes get_or_zero(const PlaneView& view, const Site& at, int channel = 0, Offset step = {}) {
  return view ? get(view, at, channel, step) : Lanes(0.0F);
}
/// A CPU foresees which memory a whole row needs, but not which a region's scattered chunks do.
MENDFIELD_KERNEL void fetch_ahead(const PlaneView& view, const Site& at, int channel, Offset step) {
  prefetch(view.first + index_of(view, at, channel, step));
}
/// The margin keeps its zeros.
MENDFIELD_KERNEL void put(const PlaneView& view, const Site& at, int channel, Lanes value) {
  store_lanes(where(inside(at), value), view.first[index_of(view, at, channel, {})]);
}
/// Adds, as `accumulate` does.
MENDFIELD_KERNEL void add(const PlaneView& view, const Site& at, int channel, Offset step, Lanes value) {
  accumulate(view.first[index_of(view, at, channel, step)], where(inside(at), value));
}
MENDFIELD_KERNEL float& element(const PlaneView& view, const Position& at, int channel, int y, int x) {
  return view.first[view.index(channel, at.image, y, x)];
}

}  // namespace mendfield::inline compute::MENDFIELD_LANES::lanes
MENDFIELD_AFTER_LANES();

#endif
