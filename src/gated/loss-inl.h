// What training lowers. Part of kernels-inl.h. Over the free pixels of one crop,
//
//   loss = log(1 + (MAE + shape terms + share of RMSE) / kLeastLoss).
//
// The logarithm makes easy and hard crops count more alike. Sharp results get a small share of RMSE, since
// that rewards hedging between two surfaces. The shape terms punish rough normals, flying pixels, and trust
// in wrong measurements.

inline constexpr float kLeastLoss = 1;
inline constexpr float kSoftness = 0.03F;  // |e| is rounded off within this many levels of zero.
inline constexpr float kRoughnessCost = 0.3F;
inline constexpr float kFlyingCost = 0.25F;
inline constexpr float kMisplacedTrustCost = 0.08F;
inline constexpr float kErrorBarShare = 0.04F;

MENDFIELD_KERNEL Lanes soft_abs(Lanes error) { return sqrt(mad(error, error, kSoftness * kSoftness)); }

/// A term of the loss, and its derivative.
struct Penalty {
  Lanes value;
  Lanes slope;
};

struct PixelError {
  Lanes cost;   ///< 0 where the pixel is not scored.
  Lanes count;  ///< Small at right measurements, which would otherwise drown the few that are wrong.
  Lanes levels;
  Penalty error;  ///< Closer to the user's own unit, in which a level too far is larger than one too near.
};

MENDFIELD_KERNEL PixelError pixel_error(const Loss& loss, const Site& at) {
  const Conditions& conditions = loss.evidence.conditions[at.image];
  const Lanes truth = get(loss.truth.measured, at);
  const Lanes cost = where(is_free(loss.evidence, at), get(loss.truth.coverage, at));
  Lanes count = where(cost > 0.0F, 1.0F);
  const Lanes levels = get(loss.estimate, at) - truth;
  Penalty felt{levels, 1.0F};
  if (!is_coarse(loss.evidence) && !conditions.noisy) {
    const Mask right =
        get(loss.evidence.coverage, at) > 0.2F && abs(get(loss.evidence.measured, at) - truth) < 1.0F;
    count = select(right, 0.15F * count, count);
    // A repair gives back a measurement that the field hardly moves, so a small error there costs nothing.
    const Lanes forgiven = where(right && everywhere(conditions.repair), 1.0F / (1.0F + abs(levels)));
    felt = {levels * (1.0F - forgiven), 1.0F - forgiven * forgiven};
  }
  const Lanes growth =
      felt.value * (conditions.levels.curve == Levels::Curve::logarithm ? 1 / conditions.levels.gain : 0);
  const Lanes damping = 1.0F / (1.0F + abs(growth));
  const Lanes stretch = mad(0.5F * growth, damping, 1.0F);
  return {cost,
          count,
          levels,
          {cost * felt.value * stretch, cost * felt.slope * mad(0.5F * growth, damping * damping, stretch)}};
}

MENDFIELD_KERNEL bool judges_trust(const Loss& loss, const Site& at, int k) {
  return loss.gate && loss.trusting[k].channel >= 0 && !is_coarse(loss.evidence) &&
         loss.evidence.conditions[at.image].repair;
}

/// How wrong the measurement is, times a ramp of the logarithm of its weight; the derivative is by the
/// output. The error alone has no slope by a weight that already outweighs all others, so it cannot teach a
/// repair.
MENDFIELD_KERNEL Penalty misplaced_trust(const Loss& loss, const Site& at, int k, Lanes cost) {
  const Lanes wrong = abs(get(loss.evidence.measured, at) - get(loss.truth.measured, at)) -
                      mad(get_or_zero(loss.evidence.noise, at), 3.0F, 2.0F);
  cost = where(is_measured(loss.evidence, at), kMisplacedTrustCost * cost * clamp(wrong, 0.0F, 60.0F));
  const Lanes logit =
      mad(get(loss.gate, at, loss.trusting[k].channel), kLogitScale, 2 + loss.trusting[k].start);
  const Lanes size = sqrt(mad(logit, logit, 1.0F));
  return {0.5F * cost * (logit + size), (0.5F * kLogitScale) * cost * (1.0F + logit / size)};
}

MENDFIELD_KERNEL Mask has_truth(const Loss& loss, const Site& at, Offset step) {
  return get(loss.truth.coverage, at, 0, step) > 0.0F;
}

/// Of the error in the step to a neighbour. It levels off, so that it leaves edges to the other terms.
MENDFIELD_KERNEL Penalty roughness(const Loss& loss, const Site& at, Offset step, Lanes cost) {
  const Lanes error = step_to(loss.estimate, at, step) - step_to(loss.truth.measured, at, step);
  const Lanes size = soft_abs(error);
  const Lanes damping = 1.0F / (1.0F + size);
  cost = where(has_truth(loss, at, step), kRoughnessCost * cost);
  return {cost * size * damping, cost * damping * damping * error / size};
}

/// The smaller of the two steps of a slope through the pixel, unless the truth has such a slope too. The
/// derivative is by the step ahead or, if `behind` holds, by the other.
MENDFIELD_KERNEL Penalty flying(const Loss& loss, const Site& at, Offset step, Lanes cost, Mask& behind) {
  const Offset back{-step.y, -step.x};
  const Lanes first = step_to(loss.estimate, at, step);
  const Lanes second = step_to(loss.estimate, at, back);
  behind = abs(second) < abs(first);
  const Lanes smaller = select(behind, second, first);
  const Lanes allowed =
      1.0F + min(abs(step_to(loss.truth.measured, at, step)), abs(step_to(loss.truth.measured, at, back)));
  cost = where(first * second < 0.0F && abs(smaller) > allowed && has_truth(loss, at, step) &&
                   has_truth(loss, at, back) && everywhere(loss.evidence.conditions[at.image].sharp),
               kFlyingCost * cost);
  return {cost * (abs(smaller) - allowed), with_sign(cost, smaller)};
}

/// Of u = log(|error| / prediction). Output 0 has a Gaussian's negative log-likelihood, which is least at the
/// root mean square, and grows slowly for outliers. Output 1 has the pinball loss with its kink rounded off,
/// which is least at the 90% quantile.
MENDFIELD_KERNEL Penalty error_bar_penalty(const Loss& loss, const Site& at, int output, Lanes error) {
  constexpr float kOutlier = 2;
  constexpr float kCoverage = 0.9F;
  constexpr float kPinballWeight = 8;
  const Lanes u = log(soft_abs(error)) - get(loss.error, at, output);
  if (output == 0) {
    const Lanes square = exp(2.0F * clamp(u, -20.0F, kOutlier));
    return {square * (0.5F + max(u - kOutlier, 0.0F)) - u, square - 1.0F};
  }
  const Lanes size = sqrt(mad(u, u, 0.0025F));
  return {kPinballWeight * (0.5F * size + (kCoverage - 0.5F) * u),
          kPinballWeight * (0.5F * u / size + (kCoverage - 0.5F))};
}

MENDFIELD_KERNEL void run(const SumLoss& loss, const Site& at) {
  const PixelError pixel = pixel_error(loss, at);
  add(loss.sums, at, kCountSum, {}, pixel.count);
  add(loss.sums, at, kAbsoluteSum, {}, soft_abs(pixel.error.value) - kSoftness);
  add(loss.sums, at, kSquareSum, {}, pixel.error.value * pixel.error.value);
  Mask behind = everywhere(false);
  for (int k = 0; k < 2; ++k) {
    if (loss.error)
      add(loss.sums, at, kErrorBarSum, {}, pixel.count * error_bar_penalty(loss, at, k, pixel.levels).value);
    if (judges_trust(loss, at, k))
      add(loss.sums, at, kShapeSum, {}, misplaced_trust(loss, at, k, pixel.cost).value);
    if (!loss.is_last) continue;
    const Offset step{k, 1 - k};
    add(loss.sums, at, kShapeSum, {},
        roughness(loss, at, step, pixel.cost * pixel.count).value +
            flying(loss, at, step, pixel.cost, behind).value);
  }
}

MENDFIELD_KERNEL void run(const TotalLoss& loss, const Position& at) {
  double sums[kLossSums] = {};
  for (int x = 0; x < loss.width; ++x) {
    for (int k = 0; k < kLossSums; ++k) sums[k] += element(loss.sums, at, k, 0, x);
  }
  const double count = sums[kCountSum] + 1;
  const double rmse = std::sqrt(sums[kSquareSum] / count + 1e-4);
  const double rmse_share = !loss.is_last ? 0.5 : loss.evidence.conditions[at.image].sharp ? 0.1 : 1.5;
  const double total = (sums[kAbsoluteSum] + sums[kShapeSum]) / count + rmse_share * rmse + kLeastLoss;
  loss.losses[at.image] = {loss.share * std::log(total / kLeastLoss),
                           static_cast<float>(sums[kAbsoluteSum] / count),
                           static_cast<float>(kErrorBarShare * sums[kErrorBarSum] / count),
                           static_cast<float>(loss.share / (total * count)),
                           static_cast<float>(loss.share * rmse_share / (2 * total * rmse * count)),
                           static_cast<float>(kErrorBarShare / count)};
}

/// The error bars do not pull the estimate towards the error that they predict.
MENDFIELD_KERNEL void run(const LossBackward& loss, const Site& at) {
  const CropLoss crop = loss.losses[at.image];
  const PixelError pixel = pixel_error(loss, at);
  const Penalty& error = pixel.error;
  add(loss.by_estimate, at, 0, {},
      error.slope * error.value * (crop.by_absolute / soft_abs(error.value) + 2 * crop.by_square));
  for (int k = 0; k < 2; ++k) {
    if (loss.error) {
      add(loss.by_gate, at, loss.error_channel + k, {},
          -crop.by_error_bar * pixel.count * error_bar_penalty(loss, at, k, pixel.levels).slope);
    }
    if (judges_trust(loss, at, k)) {
      add(loss.by_gate, at, loss.trusting[k].channel, {},
          crop.by_absolute * misplaced_trust(loss, at, k, pixel.cost).slope);
    }
    if (!loss.is_last) continue;
    const Offset step{k, 1 - k};
    Mask behind = everywhere(false);
    const Lanes by_smaller = crop.by_absolute * flying(loss, at, step, pixel.cost, behind).slope;
    const Lanes by_step = crop.by_absolute * roughness(loss, at, step, pixel.cost * pixel.count).slope;
    step_backward(loss.by_estimate, at, step, by_step + where(!behind, by_smaller));
    step_backward(loss.by_estimate, at, {-step.y, -step.x}, where(behind, by_smaller));
  }
}
