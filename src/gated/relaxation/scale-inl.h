// The first guess, and what coarse measurements see. Part of kernels-inl.h.

MENDFIELD_KERNEL void run(const FillFromWider& kernel, const Site& at) {
  const Mask unknown = !is_measured(kernel.evidence, at);
  const Lanes wider = kernel.wider ? enlarged(kernel.wider, at, 0) : Lanes(0.0F);
  put(kernel.out, at, 0, select(unknown, wider, get(kernel.evidence.measured, at)));
  put(kernel.out, at, 1, where(unknown, kernel.wider ? enlarged(kernel.wider, at, 1) + 1.0F : Lanes(0.0F)));
}

MENDFIELD_KERNEL void run(const ResampleDown& kernel, const Site& at) {
  const linear::AxisTable& table = kernel.table;
  Lanes sum = 0.0F;
  for (int k = 0; k < table.taps; ++k) {
    sum = mad(table.weights[at.y * table.taps + k], get(kernel.in, at, 0, {table.firsts[at.y] + k - at.y, 0}),
              sum);
  }
  put(kernel.out, at, 0, sum);
}

MENDFIELD_KERNEL void run(const ResampleAcross& kernel, const Position& at) {
  const linear::AxisTable& table = kernel.table;
  float sum = 0;
  for (int k = 0; k < table.taps; ++k) {
    sum += table.weights[at.x * table.taps + k] * element(kernel.in, at, 0, at.y, table.firsts[at.x] + k);
  }
  element(kernel.out, at, 0, at.y, at.x) = sum;
}

MENDFIELD_KERNEL void run(const ResampleBackward& kernel, const Position& at) {
  const linear::AxisTable& table = kernel.table;
  const int output = kernel.down ? at.y : at.x;
  const float slope = element(kernel.by_out, at, 0, at.y, at.x);
  for (int k = 0; k < table.taps; ++k) {
    const int input = table.firsts[output] + k;
    accumulate(element(kernel.by_in, at, 0, kernel.down ? input : at.y, kernel.down ? at.x : input),
               table.weights[output * table.taps + k] * slope);
  }
}

MENDFIELD_KERNEL Lanes exponentiated(Lanes level, float gain) {
  return exp(clamp(level * (1 / gain), -30.0F, 30.0F));
}

MENDFIELD_KERNEL void run(const Exponentiate& kernel, const Site& at) {
  const float gain = kernel.conditions[at.image].levels.gain;
  if (!kernel.by_out) return put(kernel.out, at, 0, exponentiated(get(kernel.levels, at), gain));
  add(kernel.by_levels, at, 0, {}, get(kernel.by_out, at) * get(kernel.out, at) / gain);
}

MENDFIELD_KERNEL void run(const CompareCoarse& kernel, const Site& at) {
  const float gain = kernel.coarse.conditions[at.image].levels.gain;
  const Lanes measured = get(kernel.coarse.measured, at);
  // A bicubic footprint has negative weights, so what it sees may be negative too.
  const Lanes least = 0.05F * exponentiated(measured, gain);
  const Lanes seen = max(get(kernel.seen, at), least);
  if (!kernel.by_out) return put(kernel.out, at, 0, measured - gain * log(seen));
  add(kernel.by_seen, at, 0, {}, where(seen > least, -gain * get(kernel.by_out, at) / seen));
}
