// Which pixels a stage works on. Part of kernels-inl.h.
//
// On a smooth surface, another stage has little to add. So a stage that refines holds the
// pixels there. The hold fades in, so that the result has no cracks, and changes smoothly with the input.

/// The hold is gone at this many times the least bend.
inline constexpr float kFreeBend = 1.25F;

/// Looks along the axes and the diagonals, up to 6 pixels far.
MENDFIELD_KERNEL Mask is_near_fixed(const Evidence& evidence, const Site& at) {
  Mask near = everywhere(false);
  for (int ring = 1; ring <= 3; ++ring) {
    MENDFIELD_UNROLL
    for (int d = 0; d < 8; ++d) {
      const Offset q = on_ring({ring + ring / 2, 2 * ring}, d);
      near = near || (inside(at, q) && !is_free(evidence, at, q));
    }
  }
  return near;
}

MENDFIELD_KERNEL void run(const MeasureBends& kernel, const Site& at) {
  // A step of this share opens pixels that are twice as far from it.
  constexpr float kFarShare = 0.125F;
  constexpr float kDeviations = 3;
  const auto bend_along = [&](Offset step) {
    return abs(step_to(kernel.estimate, at, step) + step_to(kernel.estimate, at, {-step.y, -step.x}));
  };
  Lanes bend = max(max(bend_along({0, 1}), bend_along({1, 0})),
                   kFarShare * max(bend_along({0, 2}), bend_along({2, 0})));
  const Evidence& evidence = kernel.evidence;
  if (evidence.extremes) {
    const Lanes estimate = get(kernel.estimate, at);
    const Lanes misfit =
        max(get(evidence.extremes, at, 0) - estimate, estimate - get(evidence.extremes, at, 1));
    bend =
        max(bend, where(is_measured(evidence, at), misfit - kDeviations * get_or_zero(evidence.noise, at)));
  }
  if (kernel.frees_rims) bend = select(is_near_fixed(evidence, at), 1e6F, bend);
  put(kernel.out, at, 0, bend);
}

MENDFIELD_KERNEL void run(const HoldSmooth& kernel, const Site& at) {
  const Lanes held = (kFreeBend - passed_on(kernel.bends, kernel.enlarge, at, 0) * (1 / kernel.least_bend)) *
                     (1 / (kFreeBend - 1));
  put(kernel.evidence.held, at, 0, select(is_free(kernel.evidence, at), clamp(held, 0.0F, 1.0F), 1.0F));
}

MENDFIELD_KERNEL void run(const MarkNearFree& kernel, const Site& at) {
  const Evidence& evidence = kernel.evidence;
  const auto freedom = [&](Offset step) {
    return evidence.held ? where(inside(at, step), 1.0F - get(evidence.held, at, 0, step))
                         : where(is_free(evidence, at, step), 1.0F);
  };
  Lanes most = freedom({});
  MENDFIELD_UNROLL
  for (int d = 0; d < 8; ++d) most = max(most, freedom(direction(d)));
  put(kernel.out, at, 0, most);
}

MENDFIELD_KERNEL void run(const InheritErrors& kernel, const Site& at) {
  const Lanes mask = get(kernel.mask, at);
  MENDFIELD_UNROLL
  for (int c = 0; c < 2; ++c) {
    put(kernel.errors, at, c,
        mad(1.0F - mask, passed_on(kernel.before, kernel.enlarge, at, c),
            where(mask > 0.0F, get(kernel.errors, at, c))));
  }
}

MENDFIELD_KERNEL void run(const InheritErrorsBackward& kernel, const Site& at) {
  for (int c = 0; c < 2; ++c)
    put(kernel.by_inherited, at, c, (1.0F - get(kernel.mask, at)) * get(kernel.by_errors, at, c));
}
