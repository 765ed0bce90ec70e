// From the last stage's levels to a result. Part of kernels-inl.h.

/// A pixel hangs in the air if it is this share behind one neighbour and before the opposite one.
inline constexpr float kFlyingStep = 0.025F;

/// The levels in a share of the value.
MENDFIELD_KERNEL Lanes levels_in(const Levels& levels, float share, Lanes level) {
  const Lanes gain = levels.gain;
  return share * abs(levels.curve == Levels::Curve::logarithm ? gain : mad(gain, levels.centre, level));
}

MENDFIELD_KERNEL void run(const Settle& kernel, const Site& at) {
  const Evidence& evidence = kernel.evidence;
  const Conditions& conditions = evidence.conditions[at.image];
  const Lanes estimate = get(kernel.estimate, at);
  Lanes level = estimate;
  Mask filled = is_free(evidence, at);
  Mask rejected = everywhere(false);
  if (conditions.repair && !is_coarse(evidence)) {
    const Lanes measured = get(evidence.measured, at);
    const float share = conditions.averaged ? kAveragedRepairTolerance : kRepairTolerance;
    const Lanes tolerance = max(levels_in(conditions.levels, share, measured),
                                kRepairDeviations * get_or_zero(evidence.noise, at));
    rejected = is_measured(evidence, at) && abs(estimate - measured) > tolerance;
    if (!conditions.noisy) filled = rejected || !is_measured(evidence, at);
    level = select(filled, estimate, measured);
  }
  put(kernel.out, at, kSettledLevel, level);
  put(kernel.out, at, kSettledFilled, where(filled, 1.0F));
  put(kernel.out, at, kSettledRejected, where(rejected, 1.0F));
}

/// A surface that is seen at a grazing angle has large steps too, but they go on past the neighbours.
MENDFIELD_KERNEL Mask goes_on(const PlaneView& levels, const Site& at, int d, Lanes step) {
  return step_to(levels, at, on_ring({kSnapReach, kSnapReach}, d)) * step > 1.6F * step * step;
}

MENDFIELD_KERNEL void run(const Snap& kernel, const Site& at) {
  const Lanes level = get(kernel.in, at);
  const Lanes least_step = levels_in(kernel.conditions[at.image].levels, kFlyingStep, level);
  const auto is_steep = [&](Offset step) { return abs(get(kernel.in, at, 0, step) - level) > least_step; };
  if (!anywhere((is_steep({0, 1}) || is_steep({1, 0})) && get(kernel.filled, at) > 0.0F))
    return put(kernel.out, at, 0, level);
  Lanes down = 0.0F;
  Lanes up = 0.0F;
  Mask flying = everywhere(false);
  MENDFIELD_UNROLL
  for (int d = 0; d < 4; d += 2) {
    const Lanes ahead = step_to(kernel.in, at, direction(d));
    const Lanes behind = step_to(kernel.in, at, direction(d + 4));
    down = min(down, min(ahead, behind));
    up = max(up, max(ahead, behind));
    const Mask is_slope = goes_on(kernel.in, at, d, ahead) && goes_on(kernel.in, at, d + 4, behind);
    flying = flying || (min(-min(ahead, behind), max(ahead, behind)) > least_step && !is_slope);
  }
  put(kernel.out, at, 0,
      level + where(flying && get(kernel.filled, at) > 0.0F, select(up < -down, up, down)));
}

MENDFIELD_KERNEL void run(const WriteResult& kernel, const Site& at) {
  const Conditions conditions = kernel.conditions[at.image];
  const Lanes filled = get(kernel.settled, at, kSettledFilled);
  Lanes value = anywhere(filled > 0.0F) || !kernel.values.given()
                    ? to_value(conditions.levels, get(kernel.levels, at))
                    : Lanes(0.0F);
  if (kernel.values.given()) value = select(filled > 0.0F, value, read(kernel.values, at));
  write(kernel.out.depth, at, value);
  if (kernel.out.rejected) write(kernel.out.rejected, at, get(kernel.settled, at, kSettledRejected));
  if (!kernel.out.stddev) return;
  const Mask is_judged = filled > 0.0F || everywhere(conditions.repair);
  if (!anywhere(is_judged)) return write(kernel.out.stddev, at, 0.0F);
  // The root mean square finds the bad pixels best, and the 90% quantile holds its share of errors best. The
  // deviation is the geometric mean of the first and of a Gaussian's with that quantile.
  constexpr float kLogStddevsPerQuantile = 0.4977F;  // log(1.645)
  constexpr float kLogMostLevels = 4.867534F;        // log(130)
  const Lanes log_levels =
      0.5F * (get(kernel.error, at, 0) + get(kernel.error, at, 1) - kLogStddevsPerQuantile);
  const Lanes stddev =
      quick_exp(clamp(log_levels, -20.0F, kLogMostLevels)) * unit_per_level(conditions.levels, value);
  write(kernel.out.stddev, at, where(is_judged, stddev));
}
