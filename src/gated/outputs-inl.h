// How kernels read a gate's outputs. Part of kernels-inl.h.

MENDFIELD_KERNEL Lanes output(const StageField& field, const Site& at, int first, int channel = 0,
                              Offset step = {}) {
  return first >= 0 ? get(field.gate, at, first + channel, step) : Lanes(0.0F);
}
MENDFIELD_KERNEL void output_backward(const FieldGradients& gradients, const Site& at, int first, int channel,
                                      Offset step, Lanes slope) {
  if (first >= 0) add(gradients.by_gate, at, first + channel, step, slope);
}

inline constexpr float kLogitScale = 2;
inline constexpr float kLogitLimit = 14;

/// A positive weight from an output. An output of 0 gives e^start.
MENDFIELD_KERNEL Lanes weight_of(Lanes output, float start) {
  return quick_exp(clamp(mad(output, kLogitScale, start), -kLogitLimit, kLogitLimit));
}
/// The derivative of its logarithm. Past the limits it lets through only what leads back.
MENDFIELD_KERNEL Lanes weight_backward(Lanes output, float start, Lanes by_log) {
  const Lanes logit = mad(output, kLogitScale, start);
  return where(abs(logit) < kLogitLimit || logit * by_log > 0.0F, by_log * kLogitScale);
}
