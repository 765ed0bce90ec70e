// Part of lanes-inl.h: Lanes as a SIMD vector. one_lane-inl.h says what each function means.

struct Lanes {
  Lanes() = default;
  HWY_INLINE Lanes(Vector vector) : v(vector) {}      // NOLINT(google-explicit-constructor)
  HWY_INLINE Lanes(float value) : v(splat(value)) {}  // NOLINT(google-explicit-constructor)

  Vector v;
};

struct Mask {
  hn::Mask<Floats> m;
};

HWY_INLINE Lanes operator+(Lanes a, Lanes b) { return a.v + b.v; }
HWY_INLINE Lanes operator-(Lanes a, Lanes b) { return a.v - b.v; }
HWY_INLINE Lanes operator*(Lanes a, Lanes b) { return a.v * b.v; }
HWY_INLINE Lanes operator/(Lanes a, Lanes b) { return a.v / b.v; }
HWY_INLINE Lanes operator-(Lanes a) { return hn::Neg(a.v); }
HWY_INLINE void operator+=(Lanes& a, Lanes b) { a = a + b; }
HWY_INLINE void operator-=(Lanes& a, Lanes b) { a = a - b; }
HWY_INLINE Mask operator<(Lanes a, Lanes b) { return {a.v < b.v}; }
HWY_INLINE Mask operator>(Lanes a, Lanes b) { return {a.v > b.v}; }
HWY_INLINE Mask operator==(Lanes a, Lanes b) { return {a.v == b.v}; }
HWY_INLINE Mask operator&&(Mask a, Mask b) { return {hn::And(a.m, b.m)}; }
HWY_INLINE Mask operator||(Mask a, Mask b) { return {hn::Or(a.m, b.m)}; }
HWY_INLINE Mask operator!(Mask a) { return {hn::Not(a.m)}; }

HWY_INLINE Lanes load_lanes(const float& from) { return load(&from); }
HWY_INLINE void store_lanes(Lanes value, float& to) { store(value.v, &to); }
HWY_INLINE void prefetch(Address<float> value) { hwy::Prefetch(static_cast<const float*>(value.opaque())); }
HWY_INLINE void accumulate(float& target, Lanes value) { add_to(value.v, &target); }

HWY_INLINE Lanes select(Mask mask, Lanes yes, Lanes no) { return hn::IfThenElse(mask.m, yes.v, no.v); }
HWY_INLINE Lanes min(Lanes a, Lanes b) { return hn::Min(a.v, b.v); }
HWY_INLINE Lanes max(Lanes a, Lanes b) { return hn::Max(a.v, b.v); }
HWY_INLINE Lanes abs(Lanes value) { return hn::Abs(value.v); }
HWY_INLINE Lanes sqrt(Lanes value) { return hn::Sqrt(value.v); }
HWY_INLINE Lanes with_sign(Lanes size, Lanes sign) { return hn::CopySign(size.v, sign.v); }
HWY_INLINE Lanes mad(Lanes a, Lanes b, Lanes c) { return hn::MulAdd(a.v, b.v, c.v); }
HWY_INLINE Lanes exp(Lanes value) { return hn::Exp(Floats{}, value.v); }
HWY_INLINE Lanes log(Lanes value) { return hn::Log(Floats{}, value.v); }
HWY_INLINE Lanes quick_exp(Lanes value) { return fast_exp(value.v); }

HWY_INLINE Lanes bit_log(Lanes value) {
  return hn::ConvertTo(Floats{}, hn::BitCast(Ints{}, value.v) - hn::Set(Ints{}, 0x3F800000));
}
HWY_INLINE Lanes power_below(Lanes value) {
  return hn::BitCast(Floats{}, hn::BitCast(Ints{}, value.v) & hn::Set(Ints{}, 0x7F800000));
}

alignas(64) inline constexpr int kLaneNumbers[kMaxLanes] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                            8, 9, 10, 11, 12, 13, 14, 15};

HWY_INLINE hn::Vec<Ints> count_from(int first) {
  return hn::Load(Ints{}, kLaneNumbers) + hn::Set(Ints{}, first);
}

HWY_INLINE Lanes columns(const Site& at) { return hn::ConvertTo(Floats{}, count_from(at.x)); }
HWY_INLINE Mask inside(const Site& at, Offset step = {}) {
  constexpr hn::RebindToUnsigned<Floats> kUnsigned;
  const int width = static_cast<unsigned>(at.y + step.y) < static_cast<unsigned>(at.height) ? at.width : 0;
  return {hn::RebindMask(Floats{},
                         hn::BitCast(kUnsigned, count_from(at.x + step.x)) < hn::Set(kUnsigned, width))};
}
HWY_INLINE Mask everywhere(bool holds) { return Lanes(holds ? 1.0F : 0.0F) > 0.0F; }
HWY_INLINE bool anywhere(Mask mask) { return !hn::AllFalse(Floats{}, mask.m); }

HWY_INLINE Lanes child(const PlaneView& view, const Site& at, int channel, Offset corner) {
  const float* pairs = &view.first[view.index(channel, at.image, 2 * at.y + corner.y, 2 * at.x)];
  return corner.x == 0 ? hn::ConcatEven(Floats{}, load(pairs + kLanes), load(pairs))
                       : hn::ConcatOdd(Floats{}, load(pairs + kLanes), load(pairs));
}

HWY_INLINE Lanes enlarged(const PlaneView& view, const Site& at, int channel) {
  const int first = at.x / 2 - 1;
  const Lanes near = load(&view.first[view.index(channel, at.image, at.y / 2, first)]);
  const Lanes far = load(&view.first[view.index(channel, at.image, other_parent(at.y, at.height), first)]);
  const Vector row = mad(far - near, 0.25F, near).v;

  const auto one = hn::Set(Ints{}, 1);
  const auto own_x = hn::ShiftRight<1>(count_from(0)) + one;
  auto other_x = own_x + hn::ShiftLeft<1>(count_from(0) & one) - one;
  other_x = hn::Min(hn::Max(other_x, hn::Set(Ints{}, -first)), hn::Set(Ints{}, (at.width - 1) / 2 - first));
  const Lanes own = hn::TableLookupLanes(row, hn::IndicesFromVec(Floats{}, own_x));
  const Lanes other = hn::TableLookupLanes(row, hn::IndicesFromVec(Floats{}, other_x));
  return mad(other - own, 0.25F, own);
}

HWY_INLINE Lanes read(const DeviceImage& array, const Site& at, int channel = 0) {
  const int y = at.image * at.height + at.y;
  if (at.x + kLanes <= at.width && array.type == ElementType::float32 && array.pixel_stride == 4) {
    return load(reinterpret_cast<const float*>(
        &array.data[y * array.row_stride + at.x * array.pixel_stride + channel * array.channel_stride]));
  }
  float values[kLanes] = {};
  for (int i = 0; i < kLanes && at.x + i < at.width; ++i) values[i] = array(y, at.x + i, channel);
  return load(values);
}

HWY_INLINE void read_colours(const DeviceImage& photo, const Site& at, Lanes (&rgb)[3]) {
  if (at.x + kLanes <= at.width && photo.type == ElementType::uint8 && photo.pixel_stride == 3 &&
      std::abs(photo.channel_stride) == 1 && photo.channels == 3) {
    constexpr hn::Rebind<std::uint8_t, Floats> kBytes;
    const std::byte* first =
        &photo.data[(at.image * at.height + at.y) * photo.row_stride + std::ptrdiff_t{3} * at.x];
    const int red = photo.channel_stride > 0 ? 0 : 2;  // A view of OpenCV's BGR runs backwards.
    hn::Vec<decltype(kBytes)> bytes[3];
    hn::LoadInterleaved3(kBytes, reinterpret_cast<const std::uint8_t*>(first - red), bytes[red], bytes[1],
                         bytes[2 - red]);
    for (int c = 0; c < 3; ++c) rgb[c] = hn::ConvertTo(Floats{}, hn::PromoteTo(Ints{}, bytes[c]));
    return;
  }
  for (int c = 0; c < 3; ++c) rgb[c] = read(photo, at, photo.channels < 3 ? 0 : c);
}

template <class T>
HWY_INLINE void write(Address<T> array, const Site& at, Lanes value) {
  float values[kLanes];
  store(value.v, values);
  T* __restrict first = &array[(std::ptrdiff_t{at.image} * at.height + at.y) * at.width + at.x];
  if (at.x + kLanes <= at.width) {
    for (int i = 0; i < kLanes; ++i) first[i] = static_cast<T>(values[i]);
  } else {
    for (int i = 0; i < at.width - at.x; ++i) first[i] = static_cast<T>(values[i]);
  }
}
