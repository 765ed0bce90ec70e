// Part of lanes-inl.h: Lanes as one float, for GPUs and for CPUs without SIMD. It is also the plain
// definition of what many_lanes-inl.h computes.

using Lanes = float;
using Mask = bool;

MENDFIELD_KERNEL Lanes load_lanes(const float& from) { return from; }
MENDFIELD_KERNEL void store_lanes(Lanes value, float& to) { to = value; }
/// A hint to bring the value into the cache.
MENDFIELD_KERNEL void prefetch(Address<float> /*value*/) {}

MENDFIELD_KERNEL Lanes select(Mask mask, Lanes yes, Lanes no) { return mask ? yes : no; }
MENDFIELD_KERNEL Lanes min(Lanes a, Lanes b) { return a < b ? a : b; }
MENDFIELD_KERNEL Lanes max(Lanes a, Lanes b) { return a > b ? a : b; }
MENDFIELD_KERNEL Lanes abs(Lanes value) { return std::fabs(value); }
MENDFIELD_KERNEL Lanes sqrt(Lanes value) { return std::sqrt(value); }
MENDFIELD_KERNEL Lanes with_sign(Lanes size, Lanes sign) { return std::copysign(size, sign); }
/// a b + c.
MENDFIELD_KERNEL Lanes mad(Lanes a, Lanes b, Lanes c) { return a * b + c; }
MENDFIELD_KERNEL Lanes exp(Lanes value) { return std::exp(value); }
MENDFIELD_KERNEL Lanes log(Lanes value) { return std::log(value); }
/// Within 1e-5 of e^value, for values from -80 to 80.
MENDFIELD_KERNEL Lanes quick_exp(Lanes value) { return std::exp(value); }

MENDFIELD_KERNEL int bits_of(float value) {
  int bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  return bits;
}
/// 2^23 times a logarithm that is log2 at powers of two and linear between them, as a float's own bits are.
MENDFIELD_KERNEL Lanes bit_log(Lanes value) { return static_cast<float>(bits_of(value) - 0x3F800000); }
/// The largest power of two that is not above a positive value.
MENDFIELD_KERNEL Lanes power_below(Lanes value) {
  const int bits = bits_of(value) & 0x7F800000;
  memcpy(&value, &bits, sizeof(bits));
  return value;
}

/// Each pixel's column.
MENDFIELD_KERNEL Lanes columns(const Site& at) { return static_cast<float>(at.x); }
/// Whether the pixel at `step` lies in the image.
MENDFIELD_KERNEL Mask inside(const Site& at, Offset step = {}) {
  return static_cast<unsigned>(at.y + step.y) < static_cast<unsigned>(at.height) &&
         static_cast<unsigned>(at.x + step.x) < static_cast<unsigned>(at.width);
}
MENDFIELD_KERNEL Mask everywhere(bool holds) { return holds; }
MENDFIELD_KERNEL bool anywhere(Mask mask) { return mask; }

/// One of the 2x2 pixels that this one covers in planes of twice the size.
MENDFIELD_KERNEL Lanes child(const PlaneView& view, const Site& at, int channel, Offset corner) {
  return view.first[view.index(channel, at.image, 2 * at.y + corner.y, 2 * at.x + corner.x)];
}

/// Planes of half the size, interpolated bilinearly.
MENDFIELD_KERNEL Lanes enlarged(const PlaneView& view, const Site& at, int channel) {
  const std::ptrdiff_t near = view.index(channel, at.image, at.y / 2, 0);
  const std::ptrdiff_t far = view.index(channel, at.image, other_parent(at.y, at.height), 0);
  const int own_x = at.x / 2;
  const int other_x = other_parent(at.x, at.width);
  const float own = mad(view.first[far + own_x] - view.first[near + own_x], 0.25F, view.first[near + own_x]);
  const float other =
      mad(view.first[far + other_x] - view.first[near + other_x], 0.25F, view.first[near + other_x]);
  return mad(other - own, 0.25F, own);
}

/// From an array that holds the raster's images one below the other.
MENDFIELD_KERNEL Lanes read(const DeviceImage& array, const Site& at, int channel = 0) {
  return array(at.image * at.height + at.y, at.x, channel);
}
/// A grey photo gives three equal ones.
MENDFIELD_KERNEL void read_colours(const DeviceImage& photo, const Site& at, Lanes (&rgb)[3]) {
  for (int c = 0; c < 3; ++c) rgb[c] = read(photo, at, photo.channels < 3 ? 0 : c);
}
/// Into a packed array of that kind.
template <class T>
MENDFIELD_KERNEL void write(Address<T> array, const Site& at, Lanes value) {
  array[(std::ptrdiff_t{at.image} * at.height + at.y) * at.width + at.x] = static_cast<T>(value);
}
