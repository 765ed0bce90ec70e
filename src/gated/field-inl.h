// One stage's Gaussian field, and its gradients. Part of kernels-inl.h.
//
// From a proposal u, which is the estimate so far unless the solver makes its own, the stage's result x
// minimises
//
//   E(x) = sum over neighbours p, q of  w (x_q - x_p - t)^2 / 2
//        + sum over pixels of  anchor (x - u)^2 / 2  +  trust (x - measurement)^2 / 2,
//
//   log w = squash(edge_p + edge_q - (1.5 + focus_p + focus_q) colour contrast - 2 step size
//                  - log of the edge's length squared),
//   t = the mean over both ends of  (slope (1 + gain) + tilt / 4) . (q - p)  +  keep (u_q - u_p) / 4.
//
// The weights stand where a Field of Experts has its mixtures' scales. With t equal to a plane's own steps,
// that plane is the minimum whatever the weights, so texture is not printed into it. A gate without an
// anchor has none, and one without a trust uses 1 / noise^2.
//
// With a network's guess g, the slopes and `keep` are those of u - g, and t also has the guess's own step,
// (g_q - g_p) (1 + doubt (follow_p + follow_q)). The tilt fades as the doubt nears 0, so an exact guess is
// followed whatever the gate says.

inline constexpr float kAnchorStart = -2;
inline constexpr float kStartingTrust = 54.6F;  // e^kTrustStart.

/// The anchor of a pixel that is half held. It grows without bound as the hold becomes whole.
inline constexpr float kHalfHold = 10;

inline constexpr float kLogWeightLimit = 6;
inline constexpr float kTargetScale = 0.125F;  // A quarter, and a half for the mean over the ends.

struct Edge {
  Lanes step;
  Lanes doubted;    ///< The guess's step times the doubt.
  Lanes unguessed;  ///< The step less the guess's.
  Lanes contrast;
  Lanes keep;
  Lanes slopes[2];
  Lanes squash;  ///< The factor that keeps the logarithm of the weight within its limit.
  Lanes weight;
  Lanes strain;  ///< step - target.
};

MENDFIELD_KERNEL Lanes along(Offset q, Lanes y, Lanes x) {
  return q.y == 0 ? x : q.x == 0 ? y : q.x > 0 ? y + x : y - x;
}
MENDFIELD_KERNEL Lanes both_ends(const StageField& field, const Site& at, int first, int channel, Offset q) {
  return output(field, at, first, channel) + output(field, at, first, channel, q);
}

MENDFIELD_KERNEL float tilt_share(const Evidence& evidence, const Site& at) {
  return evidence.guess ? 1 - exactness(evidence.conditions[at.image]) : 1;
}

MENDFIELD_KERNEL Edge edge_of(const StageField& field, const Site& at, int d) {
  const Evidence& evidence = field.input.evidence;
  const Outputs& outputs = field.outputs;
  const Offset q = direction(d);
  Edge edge;  // NOLINT(*-member-init)
  edge.step = get(field.proposal, at, 0, q) - get(field.proposal, at);
  Lanes logit = get(field.gate, at, outputs.edges + d) + get(field.gate, at, outputs.edges + d + 4, q);
  edge.contrast = colour_contrast(colour_distance(evidence, at, {}, q));
  logit = mad(edge.contrast, -1.5F - both_ends(field, at, outputs.focus, 1, q),
              logit - (d % 2 == 0 ? 0 : 0.6931472F));
  if (field.steps_cut_edges) logit = mad(step_size(edge.step), -2.0F, logit);
  edge.squash = 1.0F / sqrt(mad(logit * logit, 1 / (kLogWeightLimit * kLogWeightLimit), 1.0F));
  edge.weight = where(inside(at, q), quick_exp(logit * edge.squash));

  edge.keep = both_ends(field, at, outputs.keep, 0, q);
  const Lanes tilt =
      along(q, both_ends(field, at, outputs.tilt, 0, q), both_ends(field, at, outputs.tilt, 1, q));
  edge.doubted = 0.0F;
  edge.unguessed = edge.step;
  if (evidence.guess) {
    const Lanes guessed = get(evidence.guess, at, 0, q) - get(evidence.guess, at);
    edge.doubted = guessed * evidence.conditions[at.image].doubt;
    edge.unguessed -= guessed;
  }
  edge.strain =
      edge.unguessed - kTargetScale * mad(edge.keep, edge.unguessed, tilt * tilt_share(evidence, at));
  if (outputs.follow >= 0) edge.strain -= edge.doubted * both_ends(field, at, outputs.follow, 0, q);
  MENDFIELD_UNROLL
  for (int end = 0; end < 2; ++end) {
    const Offset p = end == 0 ? Offset{} : q;
    edge.slopes[end] = 0.0F;
    if (!evidence.slopes) continue;
    edge.slopes[end] = 0.5F * along(q, get(evidence.slopes, at, 0, p), get(evidence.slopes, at, 1, p));
    edge.strain -= edge.slopes[end] * (output(field, at, outputs.gain, 0, p) + 1.0F);
  }
  return edge;
}

MENDFIELD_KERNEL void run(const WeighEdges& field, const Site& at) {
  MENDFIELD_UNROLL
  for (int d = 0; d < 4; ++d) {
    const Edge edge = edge_of(field, at, d);
    put(field.weights, at, d, edge.weight);
    put(field.fluxes, at, d, edge.weight * edge.strain);
  }
}

MENDFIELD_KERNEL void run(const Backward<WeighEdges>& kernel, const Site& at) {
  const StageField& field = kernel.field;
  const FieldGradients& gradients = kernel.gradients;
  MENDFIELD_UNROLL
  for (int d = 0; d < 4; ++d) {
    const Offset q = direction(d);
    const Edge edge = edge_of(field, at, d);
    const Lanes by_flux = get(gradients.by_system, at) - get(gradients.by_system, at, 0, q);
    const Lanes by_weight = get(gradients.by_weights, at, d) + get(gradients.by_system, at, 1) +
                            get(gradients.by_system, at, 1, q) + by_flux * edge.strain;
    const Lanes by_logit = by_weight * edge.weight * edge.squash * edge.squash * edge.squash;
    const Lanes by_strain = by_flux * edge.weight;
    const Lanes by_output = -kTargetScale * by_strain;
    const Lanes by_tilt = by_output * tilt_share(field.input.evidence, at);
    Lanes by_step = by_strain + by_output * edge.keep;
    if (field.steps_cut_edges) by_step -= 2.0F * by_logit * step_size_slope(edge.step);
    step_backward(gradients.by_proposal, at, q, by_step);
    MENDFIELD_UNROLL
    for (int end = 0; end < 2; ++end) {
      const Offset p = end == 0 ? Offset{} : q;
      output_backward(gradients, at, field.outputs.edges, d + 4 * end, p, by_logit);
      output_backward(gradients, at, field.outputs.focus, 1, p, -by_logit * edge.contrast);
      output_backward(gradients, at, field.outputs.keep, 0, p, by_output * edge.unguessed);
      output_backward(gradients, at, field.outputs.follow, 0, p, -by_strain * edge.doubted);
      output_backward(gradients, at, field.outputs.gain, 0, p, -by_strain * edge.slopes[end]);
      if (q.y != 0) output_backward(gradients, at, field.outputs.tilt, 0, p, by_tilt);
      if (q.x != 0) output_backward(gradients, at, field.outputs.tilt, 1, p, q.x > 0 ? by_tilt : -by_tilt);
    }
  }
}

/// The terms of one pixel alone.
struct OwnTerms {
  Lanes anchor;
  Lanes trust;
  Lanes misfit;  ///< Of the proposal.
};

MENDFIELD_KERNEL OwnTerms own_terms(const StageField& field, const Site& at) {
  const StageInput& input = field.input;
  const Lanes noise = get_or_zero(input.evidence.noise, at);
  Lanes trust = where(noise > 0.0F, 1.0F / max(noise * noise, 1e-12F));
  if (field.outputs.trust >= 0) {
    trust = weight_of(get(field.gate, at, field.outputs.trust), kTrustStart);
    // An output of 0 then gives about the stated precision.
    if (field.noise_scales_trust) trust = trust / mad(kStartingTrust * noise, noise, 1.0F);
  }
  return {field.outputs.anchor >= 0 ? weight_of(get(field.gate, at, field.outputs.anchor), kAnchorStart)
                                    : Lanes(0.0F),
          where(is_measured(input.evidence, at), trust),
          misfit(input, at) + (get(input.estimate, at) - get(field.proposal, at))};
}

MENDFIELD_KERNEL void run(const SumForces& field, const Site& at) {
  const OwnTerms own = own_terms(field, at);
  Lanes force = own.trust * own.misfit;
  MENDFIELD_UNROLL
  for (int d = 0; d < 4; ++d) force += get(field.fluxes, at, d) - get(field.fluxes, at, d, direction(d + 4));
  const Mask free = is_free(field.input.evidence, at);
  put(field.system, at, 0, where(free, force));
  const Lanes held = get_or_zero(field.input.evidence.held, at);
  put(field.system, at, 1,
      where(free, own.anchor + own.trust + 1e-12F + kHalfHold * held / (1.0001F - held)));
}

MENDFIELD_KERNEL void run(const Backward<SumForces>& kernel, const Site& at) {
  const StageField& field = kernel.field;
  const FieldGradients& gradients = kernel.gradients;
  const Outputs& outputs = field.outputs;
  const OwnTerms own = own_terms(field, at);
  const Lanes by_misfit = own.trust * get(gradients.by_system, at, 0);
  const Lanes by_diagonal = get(gradients.by_system, at, 1);
  misfit_backward(field.input, gradients.input, at, by_misfit);
  add(gradients.input.by_estimate, at, 0, {}, by_misfit);
  add(gradients.by_proposal, at, 0, {}, -by_misfit);
  output_backward(gradients, at, outputs.trust, 0, {},
                  weight_backward(output(field, at, outputs.trust), kTrustStart,
                                  by_misfit * own.misfit + own.trust * by_diagonal));
  output_backward(gradients, at, outputs.anchor, 0, {},
                  weight_backward(output(field, at, outputs.anchor), kAnchorStart, own.anchor * by_diagonal));
}

/// By the implicit function theorem: with A c = force and A y = dL/dc, dL/dforce = y and dL/dA = -y c^T.
MENDFIELD_KERNEL void run(const SolutionBackward& kernel, const Site& at) {
  const Lanes adjoint = get(kernel.adjoint, at);
  const Lanes correction = get(kernel.solution, at) - get(kernel.proposal, at);
  put(kernel.gradients.by_system, at, 0, adjoint);
  put(kernel.gradients.by_system, at, 1, -adjoint * correction);
  MENDFIELD_UNROLL
  for (int d = 0; d < 4; ++d) {
    const Offset q = direction(d);
    const Lanes other = get(kernel.solution, at, 0, q) - get(kernel.proposal, at, 0, q);
    put(kernel.gradients.by_weights, at, d, adjoint * other + get(kernel.adjoint, at, 0, q) * correction);
  }
}
