// What the kernels share. Like the other *-inl.h files of this folder, it is part of kernels-inl.h.

// Declarations, and not a directive, so that they hide the C library's functions of the same names.
namespace lanes = compute::MENDFIELD_LANES::lanes;
using lanes::abs, lanes::exp, lanes::log, lanes::max, lanes::min, lanes::read, lanes::select, lanes::sqrt,
    lanes::write;
using namespace lanes;  // NOLINT(google-build-using-namespace)

/// Opposite directions are 4 apart, and the even ones are the axes. A pixel owns its edges in the first 4.
MENDFIELD_KERNEL constexpr Offset direction(int d) {
  const int sign = d < 4 ? 1 : -1;
  return {d % 4 == 0 ? 0 : sign, d % 4 == 1 ? -sign : d % 4 == 2 ? 0 : sign};
}
/// `ring` is as in StageInput.
MENDFIELD_KERNEL Offset on_ring(Offset ring, int d) {
  const int distance = d % 2 == 0 ? ring.x : ring.y;
  return {distance * direction(d).y, distance * direction(d).x};
}

/// `factor` times `bit_log`'s logarithm, which takes a quarter of the time of a true one. The gates are
/// trained with it. Written "lg" below.
MENDFIELD_KERNEL Lanes rough_log(Lanes value, float factor) { return bit_log(value) * (factor / (1 << 23)); }
MENDFIELD_KERNEL Lanes rough_log_slope(Lanes value, float factor) { return factor / power_below(value); }

inline constexpr float kFlatStep = 0.05F;  // Levels squared.

/// 0.175 lg(step^2 + kFlatStep).
MENDFIELD_KERNEL Lanes step_size(Lanes step) { return rough_log(mad(step, step, kFlatStep), 0.175F); }
MENDFIELD_KERNEL Lanes step_size_slope(Lanes step) {
  return step * rough_log_slope(mad(step, step, kFlatStep), 2 * 0.175F);
}

/// 0.35 sign(step) lg(1 + |step|).
MENDFIELD_KERNEL Lanes signed_step(Lanes step) { return with_sign(rough_log(abs(step) + 1.0F, 0.35F), step); }
MENDFIELD_KERNEL Lanes signed_step_slope(Lanes step) { return rough_log_slope(abs(step) + 1.0F, 0.35F); }

/// The squared distance between two pixels' colours, over the channels from `first` on.
MENDFIELD_KERNEL Lanes colour_distance(const Evidence& evidence, const Site& at, Offset p, Offset q,
                                       int first = 0) {
  Lanes sum = 0.0F;
  MENDFIELD_UNROLL
  for (int channel = first; channel < 3; ++channel) {
    const Lanes step = get(evidence.colour, at, channel, q) - get(evidence.colour, at, channel, p);
    sum = mad(step, step, sum);
  }
  return sum;
}

/// 0.35 lg(distance + 9) - 2.1, which is -1 for equal colours.
MENDFIELD_KERNEL Lanes colour_contrast(Lanes squared_distance) {
  return rough_log(squared_distance + 9.0F, 0.35F) - 2.1F;
}

/// 1 for an exact guess, and 0 for one that is as far off as a network's usually is.
MENDFIELD_KERNEL float exactness(const Conditions& conditions) {
  constexpr float kUsualDoubt = 0.25F;
  return conditions.doubt < kUsualDoubt ? 1 - conditions.doubt / kUsualDoubt : 0;
}

MENDFIELD_KERNEL bool is_coarse(const Evidence& evidence) { return !evidence.coverage; }

MENDFIELD_KERNEL Mask is_measured(const Evidence& evidence, const Site& at, Offset step = {}) {
  return is_coarse(evidence) ? everywhere(static_cast<bool>(evidence.measured))
                             : get(evidence.coverage, at, 0, step) > 0.0F;
}

/// Whether the pixel lies in the image, and exact measurements do not cover all of it.
MENDFIELD_KERNEL Mask is_free(const Evidence& evidence, const Site& at, Offset step = {}) {
  const Conditions& conditions = evidence.conditions[at.image];
  if (is_coarse(evidence) || conditions.noisy || conditions.repair) return inside(at, step);
  return inside(at, step) && get(evidence.coverage, at, 0, step) < 1.0F;
}

/// A plane's step to a neighbour, and 0 if that is outside the image.
MENDFIELD_KERNEL Lanes step_to(const PlaneView& plane, const Site& at, Offset step) {
  return where(inside(at, step), get(plane, at, 0, step) - get(plane, at));
}
MENDFIELD_KERNEL void step_backward(const PlaneView& by_plane, const Site& at, Offset step, Lanes by_step) {
  by_step = where(inside(at, step), by_step);
  add(by_plane, at, 0, step, by_step);
  add(by_plane, at, 0, {}, -by_step);
}

/// 0 where nothing was measured.
MENDFIELD_KERNEL Lanes misfit(const StageInput& input, const Site& at) {
  const Lanes measured = get_or_zero(input.evidence.measured, at);
  if (is_coarse(input.evidence)) return measured;
  return where(is_measured(input.evidence, at), measured - get(input.estimate, at));
}
MENDFIELD_KERNEL void misfit_backward(const StageInput& input, const InputGradients& gradients,
                                      const Site& at, Lanes by_misfit) {
  if (gradients.by_measured) return add(gradients.by_measured, at, 0, {}, by_misfit);
  add(gradients.by_estimate, at, 0, {}, where(is_measured(input.evidence, at), -by_misfit));
}

MENDFIELD_KERNEL Lanes to_level(const Levels& levels, Lanes value) {
  value = clamp(value, levels.least, levels.most);
  Lanes curved = (value + levels.offset) / levels.unit;
  if (levels.curve == Levels::Curve::reciprocal) curved = 1.0F / curved;
  if (levels.curve == Levels::Curve::logarithm) curved = log(clamp(curved, 1e-12F, 1e12F));
  // Far beyond any real scene, yet small enough to square.
  return clamp((curved - levels.centre) * levels.gain, -1e6F, 1e6F);
}

MENDFIELD_KERNEL Lanes to_value(const Levels& levels, Lanes level) {
  Lanes curved = level / levels.gain + levels.centre;
  if (levels.curve == Levels::Curve::reciprocal) curved = 1.0F / max(curved, 1e-30F);
  if (levels.curve == Levels::Curve::logarithm) curved = exp(clamp(curved, -40.0F, 40.0F));
  return clamp(curved * levels.unit - levels.offset, levels.least, levels.most);
}

/// The size of one level at this value.
MENDFIELD_KERNEL Lanes unit_per_level(const Levels& levels, Lanes value) {
  const Lanes size = levels.curve == Levels::Curve::identity    ? Lanes(levels.unit)
                     : levels.curve == Levels::Curve::logarithm ? value + levels.offset
                                                                : value / levels.unit * value;
  return size / abs(Lanes(levels.gain));
}
