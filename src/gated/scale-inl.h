// Reading frames, and moving between scales. Part of kernels-inl.h.

MENDFIELD_KERNEL void run(const ReadMeasurements& kernel, const Site& at) {
  const Levels levels = kernel.out.conditions[at.image].levels;
  const Lanes given = read(kernel.values, at);
  const Mask known = given == given;  // NOLINT(misc-redundant-expression): false for NaN
  const Lanes value = select(known, given, levels.unit);
  put(kernel.out.measured, at, 0, where(known, to_level(levels, value)));
  put(kernel.out.coverage, at, 0,
      where(known, kernel.confidence.given() ? read(kernel.confidence, at) : Lanes(1.0F)));
  if (!kernel.out.noise) return;
  // Within what float32 can tell from exact and from unknown.
  const Lanes noise = read(kernel.noise, at);
  put(kernel.out.noise, at, 0,
      where(known && noise > 0.0F, clamp(noise / unit_per_level(levels, value), 1e-3F, 316.228F)));
}

MENDFIELD_KERNEL void run(const ReadPhoto& kernel, const Site& at) {
  Lanes rgb[3] = {0.0F, 0.0F, 0.0F};
  if (kernel.photo.given()) read_colours(kernel.photo, at, rgb);
  for (Lanes& value : rgb) value = max(value * kernel.to_255, -255.0F);
  // A rotation of RGB, with chroma stretched by 1.5: shading changes brightness, and objects change chroma.
  const PlaneView& colour = kernel.out.colour;
  put(colour, at, 0, 0.57735F * (rgb[0] + rgb[1] + rgb[2]));
  put(colour, at, 1, 1.06066F * (rgb[0] - rgb[2]));
  Lanes green = 0.61237F * (rgb[0] - 2.0F * rgb[1] + rgb[2]);
  if (kernel.guess.given()) {
    constexpr float kPaintPerLevel = 2;
    const Conditions& conditions = kernel.out.conditions[at.image];
    const Lanes guess = to_level(conditions.levels, read(kernel.guess, at));
    green = mad(guess, kPaintPerLevel * (1 - conditions.doubt), green);
    if (kernel.out.guess) put(kernel.out.guess, at, 0, guess);
  }
  put(colour, at, 2, green);
}

MENDFIELD_KERNEL Lanes weighted_children(const PlaneView& view, const Site& at, int channel,
                                         const Lanes (&weights)[4]) {
  Lanes sum = 0.0F;
  MENDFIELD_UNROLL
  for (int k = 0; k < 4; ++k) sum = mad(weights[k], child(view, at, channel, {k / 2, k % 2}), sum);
  return sum;
}

MENDFIELD_KERNEL void run(const Halve& kernel, const Site& at) {
  const Evidence& in = kernel.in;
  const Evidence& out = kernel.out;
  const Lanes share = select(2.0F * columns(at) + 1.0F < static_cast<float>(kernel.in_size.x), 0.5F, 1.0F) *
                      (2 * at.y + 1 < kernel.in_size.y ? 0.5F : 1.0F);
  Lanes weights[4] = {share, share, share, share};
  for (int c = 0; c < out.colour.channels; ++c)
    put(out.colour, at, c, weighted_children(in.colour, at, c, weights));
  if (out.guess) put(out.guess, at, 0, weighted_children(in.guess, at, 0, weights));
  if (!out.coverage) return;

  const Lanes coverage = weighted_children(in.coverage, at, 0, weights);
  const Lanes scale = share / max(coverage, 1e-30F);
  Lanes largest = -1e30F;
  Lanes smallest = 1e30F;
  MENDFIELD_UNROLL
  for (int k = 0; k < 4; ++k) {
    weights[k] = child(in.coverage, at, 0, {k / 2, k % 2}) * scale;
    if (!out.extremes) continue;
    largest = select(weights[k] > 0.0F, max(largest, child(in.extremes, at, 0, {k / 2, k % 2})), largest);
    smallest = select(weights[k] > 0.0F, min(smallest, child(in.extremes, at, 1, {k / 2, k % 2})), smallest);
  }
  put(out.coverage, at, 0, coverage);
  Lanes measured = weighted_children(in.measured, at, 0, weights);
  if (out.guess) {
    // The better a guess, the more it tells how the whole pixel differs from its measured part.
    const Lanes unmeasured = get(out.guess, at) - weighted_children(in.guess, at, 0, weights);
    measured = mad(where(coverage > 0.0F, unmeasured), exactness(out.conditions[at.image]), measured);
  }
  put(out.measured, at, 0, measured);
  if (out.noise) put(out.noise, at, 0, weighted_children(in.noise, at, 0, weights));
  if (!out.extremes) return;
  put(out.extremes, at, 0, where(coverage > 0.0F, largest));
  put(out.extremes, at, 1, where(coverage > 0.0F, smallest));
  MENDFIELD_UNROLL
  for (int axis = 0; axis < 2; ++axis) {
    const Lanes lean =
        weights[3] - weights[0] + (axis == 0 ? weights[2] - weights[1] : weights[1] - weights[2]);
    const Lanes inner = in.centroid ? weighted_children(in.centroid, at, axis, weights) : Lanes(0.0F);
    put(out.centroid, at, axis, 0.25F * lean + 0.5F * inner);
  }
}

MENDFIELD_KERNEL Lanes passed_on(const PlaneView& in, bool enlarge, const Site& at, int channel) {
  return enlarge ? enlarged(in, at, channel) : get(in, at, channel);
}

MENDFIELD_KERNEL void run(const PassOn& kernel, const Site& at) {
  for (int c = 0; c < kernel.out.channels; ++c) {
    fetch_ahead(kernel.in, at, c, kernel.enlarge ? Offset{at.y / 2 + 2 - at.y, -at.x / 2} : Offset{1, 0});
    fetch_ahead(kernel.out, at, c, {1, 0});
    Lanes value = passed_on(kernel.in, kernel.enlarge, at, c);
    if (kernel.evidence.coverage)
      value = select(is_free(kernel.evidence, at), value, get(kernel.evidence.measured, at));
    put(kernel.out, at, c, value);
  }
}

MENDFIELD_KERNEL void run(const PassOnBackward& kernel, const Position& at) {
  const PassOn& pass = kernel.pass;
  if (pass.evidence.coverage) {
    const Conditions& conditions = pass.evidence.conditions[at.image];
    if (!conditions.noisy && !conditions.repair && element(pass.evidence.coverage, at, 0, at.y, at.x) >= 1)
      return;
  }
  const int other_y = other_parent(at.y, at.height);
  const int other_x = other_parent(at.x, at.width);
  for (int c = 0; c < pass.out.channels; ++c) {
    const float slope = element(pass.out, at, c, at.y, at.x);
    if (!pass.enlarge) {
      element(pass.in, at, c, at.y, at.x) += slope;
      continue;
    }
    accumulate(element(pass.in, at, c, at.y / 2, at.x / 2), slope * (9.0F / 16));
    accumulate(element(pass.in, at, c, other_y, at.x / 2), slope * (3.0F / 16));
    accumulate(element(pass.in, at, c, at.y / 2, other_x), slope * (3.0F / 16));
    accumulate(element(pass.in, at, c, other_y, other_x), slope * (1.0F / 16));
  }
}
