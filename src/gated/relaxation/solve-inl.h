// The proposal and the steps from there. Part of kernels-inl.h.
//
// The gate proposes a value for each pixel: a weighted mean of the estimate there, the estimate on a ring of
// 8 pixels, and the measurement, plus a shift. Pixels of like colour weigh more, as far as its focus says.

inline constexpr float kShiftScale = 0.25F;

struct Choice {
  Lanes weights[kCandidates];
  Lanes steps[kCandidates];
  Lanes unlike[kCandidates];  ///< In colour.
  Lanes logits[kCandidates];
  Lanes total;
  Lanes step;
};

MENDFIELD_KERNEL Choice choose(const StageField& field, const Site& at) {
  const StageInput& input = field.input;
  Choice choice;  // NOLINT(*-member-init)
  const Lanes focus = output(field, at, field.outputs.focus) + 1.0F;
  choice.total = 1.0F;
  Lanes sum = 0.0F;
  MENDFIELD_UNROLL
  for (int k = 0; k < kCandidates; ++k) {
    const Offset q = on_ring(input.ring, k);
    choice.steps[k] = k < 8 ? step_to(input.estimate, at, q) : misfit(input, at);
    choice.unlike[k] =
        k < 8 ? colour_contrast(colour_distance(input.evidence, at, {}, q)) + 1.0F : Lanes(0.0F);
    choice.logits[k] = get(field.gate, at, field.outputs.choice + k) - focus * choice.unlike[k];
    choice.weights[k] = where(k < 8 ? inside(at, q) : is_measured(input.evidence, at),
                              weight_of(choice.logits[k], kChoiceStart));
    choice.total += choice.weights[k];
    sum = mad(choice.weights[k], choice.steps[k], sum);
  }
  choice.step = sum / choice.total;
  return choice;
}

MENDFIELD_KERNEL void run(const Propose& field, const Site& at) {
  const Lanes step = mad(output(field, at, field.outputs.shift), kShiftScale, choose(field, at).step);
  put(field.proposal, at, 0, get(field.input.estimate, at) + where(is_free(field.input.evidence, at), step));
}

MENDFIELD_KERNEL void run(const Backward<Propose>& kernel, const Site& at) {
  const StageField& field = kernel.field;
  const FieldGradients& gradients = kernel.gradients;
  const Lanes slope = where(is_free(field.input.evidence, at), get(gradients.by_proposal, at));
  add(gradients.input.by_estimate, at, 0, {}, slope);
  output_backward(gradients, at, field.outputs.shift, 0, {}, slope * kShiftScale);
  const Choice choice = choose(field, at);
  MENDFIELD_UNROLL
  for (int k = 0; k < kCandidates; ++k) {
    const Lanes by_step = slope * choice.weights[k] / choice.total;
    k < 8 ? step_backward(gradients.input.by_estimate, at, on_ring(field.input.ring, k), by_step)
          : misfit_backward(field.input, gradients.input, at, by_step);
    const Lanes by_logit =
        weight_backward(choice.logits[k], kChoiceStart, by_step * (choice.steps[k] - choice.step));
    output_backward(gradients, at, field.outputs.choice, k, {}, by_logit);
    output_backward(gradients, at, field.outputs.focus, 0, {}, -by_logit * choice.unlike[k]);
  }
}

/// The weight of the edge in a direction, whichever end owns it.
MENDFIELD_KERNEL Lanes weight_towards(const PlaneView& weights, const Site& at, int d) {
  return get(weights, at, d % 4, d < 4 ? Offset{} : direction(d));
}

MENDFIELD_KERNEL void run(const InvertDiagonal& field, const Site& at) {
  Lanes diagonal = get(field.system, at, 1);
  const Mask free = diagonal > 0.0F;
  MENDFIELD_UNROLL
  for (int d = 0; d < 4; ++d)
    diagonal += weight_towards(field.weights, at, d) + weight_towards(field.weights, at, d + 4);
  put(field.system, at, 1, where(free, 1.0F / diagonal));
}

/// Where Jacobi's method would move the correction.
MENDFIELD_KERNEL Lanes jacobi(const Relax& relax, const Site& at) {
  Lanes sums[2] = {get(relax.system, at, 0), 0.0F};
  if (relax.last) {
    MENDFIELD_UNROLL
    for (int d = 0; d < 8; ++d) {
      sums[d % 2] =
          mad(weight_towards(relax.weights, at, d), get(relax.last, at, 0, direction(d)), sums[d % 2]);
    }
  }
  return (sums[0] + sums[1]) * get(relax.system, at, 1);
}

MENDFIELD_KERNEL void run(const Relax& relax, const Site& at) {
  const Lanes last = get_or_zero(relax.last, at);
  const Lanes next = mad(jacobi(relax, at) - last, relax.rate,
                         mad(last - get_or_zero(relax.before_last, at), relax.momentum, last));
  put(relax.out, at, 0, where(get(relax.system, at, 1) > 0.0F, next));
}

MENDFIELD_KERNEL void run(const RelaxBackward& kernel, const Site& at) {
  const Relax& relax = kernel.forward;
  const Relax& by = kernel.gradients;
  const Lanes softness = get(relax.system, at, 1);
  const Lanes slope = where(softness > 0.0F, get(by.out, at));
  const Lanes by_force = slope * softness * relax.rate;
  add(by.system, at, 0, {}, by_force);
  add(by.system, at, 1, {}, -by_force * jacobi(relax, at));
  if (relax.before_last) add(by.before_last, at, 0, {}, slope * -relax.momentum);
  if (!relax.last) return;
  add(by.last, at, 0, {}, slope * (1 - relax.rate + relax.momentum));
  MENDFIELD_UNROLL
  for (int d = 0; d < 8; ++d) {
    add(by.last, at, 0, direction(d), by_force * weight_towards(relax.weights, at, d));
    add(by.weights, at, d % 4, d < 4 ? Offset{} : direction(d),
        by_force * get(relax.last, at, 0, direction(d)));
  }
}

MENDFIELD_KERNEL void run(const Correct& kernel, const Site& at) {
  put(kernel.out, at, 0,
      select(is_free(kernel.input.evidence, at), get(kernel.proposal, at) + get(kernel.correction, at),
             get(kernel.input.estimate, at)));
}
