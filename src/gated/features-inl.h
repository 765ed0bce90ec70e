// The formulas of the features, and their gradients. Part of kernels-inl.h.

/// Which neighbours a feature looks at: every `stride`-th direction, on this ring.
struct Neighbours {
  int stride;
  Offset ring;
};

MENDFIELD_KERNEL Neighbours neighbours_of(Feature feature, const StageInput& input) {
  if (feature == Feature::near_steps) return {2, {1, 1}};
  if (feature == Feature::far_steps || feature == Feature::far_colours || feature == Feature::strains)
    return {2, {2, 3}};
  if (feature == Feature::ring_steps || feature == Feature::ring_colours) return {1, input.ring};
  return {1, {1, 1}};
}

MENDFIELD_KERNEL Lanes colour_distance_inside(const Evidence& evidence, const Site& at, Offset p, Offset q,
                                              int first = 0) {
  return where(inside(at, p) && inside(at, q), colour_distance(evidence, at, p, q, first));
}

MENDFIELD_KERNEL Offset on_like_ring(int ring, int d) {
  return on_ring(ring == 0 ? Offset{2, 3} : Offset{4, 6}, d);
}

/// The mean step to a ring's pixels, weighted by their likeness in colour. The outer ring prefers exact ones.
struct LikeStep {
  Lanes weights[8];
  Lanes total;
  Lanes step;
};

MENDFIELD_KERNEL LikeStep like_step(const StageInput& input, const Site& at, int ring) {
  LikeStep like;  // NOLINT(*-member-init)
  like.total = 1e-9F;
  Lanes sum = 0.0F;
  MENDFIELD_UNROLL
  for (int d = 0; d < 8; ++d) {
    const Offset q = on_like_ring(ring, d);
    const Lanes unlike = mad(colour_distance(input.evidence, at, {}, q), 0.01F, 1.0F);
    const Lanes worth = ring == 0 ? Lanes(1.0F) : select(is_free(input.evidence, at, q), 0.1F, 1.0F);
    like.weights[d] = where(inside(at, q), worth / (unlike * unlike));
    like.total += like.weights[d];
    sum = mad(like.weights[d], get(input.estimate, at, 0, q) - get(input.estimate, at), sum);
  }
  like.step = sum / like.total;
  return like;
}

/// A plane of measurements at a neighbour, less the estimate here.
MENDFIELD_KERNEL Lanes misfit_at(const StageInput& input, const PlaneView& plane, const Site& at, int channel,
                                 Offset step) {
  return where(is_measured(input.evidence, at, step),
               get(plane, at, channel, step) - get(input.estimate, at));
}

/// From -1 to 1 across each coarse pixel.
MENDFIELD_KERNEL Lanes phase(Lanes pixel, float blocks_per_pixel) {
  constexpr float kRounder = 0x1.8p23F;
  const Lanes place = (pixel + 0.5F) * blocks_per_pixel - 0.4999F;
  return 2.0F * (place - (max(place + kRounder, 0.0F) - kRounder));
}

/// Channel c of a feature whose channels share no work.
template <Feature kFeature>
MENDFIELD_KERNEL Lanes feature_channel(const StageInput& input, const Site& at, int c) {
  using F = Feature;
  const Evidence& evidence = input.evidence;
  const Neighbours neighbours = neighbours_of(kFeature, input);
  const Offset q = on_ring(neighbours.ring, c * neighbours.stride);
  if constexpr (kFeature == F::step_sizes) {
    return step_size(step_to(input.estimate, at, q));
  } else if constexpr (kFeature == F::near_steps || kFeature == F::far_steps || kFeature == F::ring_steps) {
    return signed_step(step_to(input.estimate, at, q));
  } else if constexpr (kFeature == F::strains) {
    return signed_step(step_to(input.estimate, at, q) - step_to(evidence.guess, at, q));
  } else if constexpr (kFeature == F::guess_steps) {
    return c < 8 ? step_size(step_to(evidence.guess, at, q))
                 : signed_step(step_to(evidence.guess, at, on_ring({2, 3}, 2 * (c - 8))));
  } else if constexpr (kFeature == F::doubt) {
    return 2 * evidence.conditions[at.image].doubt - 1;
  } else if constexpr (kFeature == F::departure) {
    return signed_step(get(input.estimate, at) - get(evidence.first_guess, at));
  } else if constexpr (kFeature == F::misfit) {
    return c == 0 ? signed_step(misfit(input, at)) : step_size(misfit(input, at));
  } else if constexpr (kFeature == F::near_misfits) {
    return signed_step(misfit_at(input, evidence.measured, at, 0, q));
  } else if constexpr (kFeature == F::extreme_misfits) {
    return signed_step(misfit_at(input, evidence.extremes, at, c, {}));
  } else if constexpr (kFeature == F::block_misfit) {
    return signed_step(get(evidence.block_misfit, at));
  } else if constexpr (kFeature == F::near_colours || kFeature == F::far_colours ||
                       kFeature == F::ring_colours) {
    return colour_contrast(where(inside(at, q), colour_distance(evidence, at, {}, q)));
  } else if constexpr (kFeature == F::colours_across) {
    return colour_contrast(colour_distance_inside(evidence, at, direction(c), direction(c + 4)));
  } else if constexpr (kFeature == F::chroma_gradient) {
    return colour_contrast(colour_distance_inside(evidence, at, {0, 1}, {0, -1}, 1) +
                           colour_distance_inside(evidence, at, {1, 0}, {-1, 0}, 1));
  } else if constexpr (kFeature == F::brightness) {
    return mad(get(evidence.colour, at), 0.005F, -1.0F);
  } else if constexpr (kFeature == F::darkness) {
    return 8.0F / (abs(get(evidence.colour, at)) + 8.0F);
  } else if constexpr (kFeature == F::is_exact) {
    return where(!is_free(evidence, at), 1.0F);
  } else if constexpr (kFeature == F::coverage) {
    const Lanes coverage = get(evidence.coverage, at);
    return c == 0 ? coverage : where(coverage > 0.0F, rough_log(coverage + 1e-3F, 0.1F) + 1.5F);
  } else if constexpr (kFeature == F::centroid) {
    return 3.0F * get_or_zero(evidence.centroid, at, c);
  } else if constexpr (kFeature == F::block_phase) {
    return c == 0 ? phase(static_cast<float>(at.y), evidence.blocks_per_row)
                  : phase(columns(at), evidence.blocks_per_column);
  } else if constexpr (kFeature == F::noise) {
    const Lanes noise = get_or_zero(evidence.noise, at);
    return where(noise > 0.0F, rough_log(mad(4.0F * noise, noise, 1.0F), 0.175F) + 0.25F);
  } else if constexpr (kFeature == F::gap) {
    return min(get_or_zero(evidence.gap, at), 4.0F) * 0.5F;
  } else if constexpr (kFeature == F::slopes) {
    return signed_step(4.0F * get_or_zero(evidence.slopes, at, c));
  } else if constexpr (kFeature == F::slope_trust) {
    return rough_log(get_or_zero(evidence.slopes, at, 2) + kFlatStep, 0.28F);
  } else if constexpr (kFeature == F::level || kFeature == F::unevenness) {
    return get_or_zero(evidence.surroundings, at, kFeature == F::level ? 0 : 1 + c);
  } else if constexpr (kFeature == F::walk_variance) {
    return rough_log(abs(get_or_zero(evidence.surroundings, at, 3)) + kFlatStep, 0.28F);
  } else if constexpr (kFeature == F::ratio) {
    return min(evidence.log2_ratio, Lanes(4.5F)) * (1.0F / 3);
  } else {
    const Conditions& conditions = evidence.conditions[at.image];
    if (kFeature == F::lacks_photo) return conditions.has_photo ? 0.0F : -1.0F;
    const bool holds = kFeature == F::is_metric     ? conditions.metric
                       : kFeature == F::is_averaged ? conditions.averaged
                       : kFeature == F::is_repair   ? conditions.repair
                                                    : conditions.sharp;
    return holds ? 1.0F : 0.0F;
  }
}

template <Feature kFeature>
inline constexpr int kChannelsOf = channels_of(kFeature);

/// The row that the widest ring reads next.
MENDFIELD_KERNEL void fetch_next_row(const StageInput& input, const Site& at) {
  const Offset next{kMargin + 1, 0};
  for (int c = 0; c < 3; ++c) fetch_ahead(input.evidence.colour, at, c, next);
  fetch_ahead(input.estimate, at, 0, next);
  if (!is_coarse(input.evidence)) {
    fetch_ahead(input.evidence.coverage, at, 0, next);
    fetch_ahead(input.evidence.measured, at, 0, {1, 0});
  }
}

/// One feature, whose channels start at `first`.
template <Feature kFeature>
MENDFIELD_KERNEL void compute_feature(const StageInput& input, const PlaneView& out, int first,
                                      int like_support, const Site& at) {
  MENDFIELD_UNROLL
  for (int c = 0; c < kChannelsOf<kFeature>; ++c) {
    if constexpr (kFeature == Feature::like_steps) {
      if (c == 0) fetch_next_row(input, at);
      const LikeStep like = like_step(input, at, c);
      put(out, at, first + c, signed_step(like.step));
      if (like_support >= 0) put(out, at, like_support + c, rough_log(like.total + 1e-4F, 0.2F));
    } else if constexpr (kFeature != Feature::like_support) {
      put(out, at, first + c, feature_channel<kFeature>(input, at, c));
    }
  }
}

#ifdef MENDFIELD_THRUST
template <std::size_t... kAll>
MENDFIELD_KERNEL void compute_listed(const ComputeFeatures& kernel, int i, const Site& at,
                                     std::index_sequence<kAll...> /*all*/) {
  const FeatureList& list = kernel.features;
  ((list.features[i] == static_cast<Feature>(kAll)
        ? compute_feature<static_cast<Feature>(kAll)>(kernel.input, kernel.out, list.first_channels[i],
                                                      list.like_support, at)
        : void()),
   ...);
}
#else
/// Each feature is compiled as a kernel of its own.
template <Feature kFeature>
struct OneFeature {
  StageInput input;
  PlaneView out;
  int first;
  int like_support;
};

template <Feature kFeature>
MENDFIELD_KERNEL void run(const OneFeature<kFeature>& kernel, const Site& at) {
  compute_feature<kFeature>(kernel.input, kernel.out, kernel.first, kernel.like_support, at);
}
#endif

MENDFIELD_KERNEL void feature_channel_backward(const FeatureBackward& kernel, const Site& at, int c,
                                               Lanes slope) {
  using F = Feature;
  const StageInput& input = kernel.input;
  const Evidence& evidence = input.evidence;
  const PlaneView& by_estimate = kernel.gradients.by_estimate;
  const Neighbours neighbours = neighbours_of(kernel.feature, input);
  const Offset q = on_ring(neighbours.ring, c * neighbours.stride);
  if (kernel.feature <= F::ring_steps) {
    const Lanes step = step_to(input.estimate, at, q);
    step_backward(
        by_estimate, at, q,
        slope * (kernel.feature == F::step_sizes ? step_size_slope(step) : signed_step_slope(step)));
  } else if (kernel.feature == F::like_steps) {
    const LikeStep like = like_step(input, at, c);
    slope = slope * signed_step_slope(like.step) / like.total;
    MENDFIELD_UNROLL
    for (int d = 0; d < 8; ++d) step_backward(by_estimate, at, on_like_ring(c, d), slope * like.weights[d]);
  } else if (kernel.feature == F::strains) {
    step_backward(by_estimate, at, q,
                  slope * signed_step_slope(step_to(input.estimate, at, q) - step_to(evidence.guess, at, q)));
  } else if (kernel.feature == F::departure) {
    add(by_estimate, at, 0, {},
        slope * signed_step_slope(get(input.estimate, at) - get(evidence.first_guess, at)));
  } else if (kernel.feature == F::misfit) {
    const Lanes own = misfit(input, at);
    misfit_backward(input, kernel.gradients, at,
                    slope * (c == 0 ? signed_step_slope(own) : step_size_slope(own)));
  } else if (kernel.feature == F::block_misfit) {
    add(kernel.gradients.by_block_misfit, at, 0, {},
        slope * signed_step_slope(get(evidence.block_misfit, at)));
  } else {
    const bool near = kernel.feature == F::near_misfits;
    const Offset step = near ? q : Offset{};
    const Lanes other = near ? misfit_at(input, evidence.measured, at, 0, step)
                             : misfit_at(input, evidence.extremes, at, c, step);
    add(by_estimate, at, 0, {}, where(is_measured(evidence, at, step), -slope * signed_step_slope(other)));
  }
}

MENDFIELD_KERNEL void run(const FeatureBackward& kernel, const Site& at) {
  for (int c = 0; c < kernel.by_out.channels; ++c)
    feature_channel_backward(kernel, at, c, get(kernel.by_out, at, c));
}
