#include "depth/field_completion.h"

#include "experts/field_inference.h"

namespace mendfield::depth {

void complete_with_experts(const experts::ExpertField& field, Frame& frame, const DepthOptions& options,
                           Job& job, DepthResult& result) {
  const linear::Offset size = frame.size();
  std::vector<linear::Measurements> channels(field.channels());
  if (field.has_intensity) {
    const Photo photo = frame.photo_at(size);
    channels[0] = linear::Measurements::exact(photo.given() ? photo.grey() : Image<float>(size.y, size.x));
  } else if (frame.photo_at(size).given()) {
    job.assume("The model has no intensity channel, so the photo only sets the result's size.");
  }
  const LevelScale scale = frame.readings.to_levels(frame.range, size, options, channels.back());

  experts::FieldPosterior posterior;
  posterior.prepare(field, channels);
  experts::FieldEstimate found = estimate(posterior,
                                          {.channel = field.depth_channel(),
                                           .method = options.method.value_or(Method::mean),
                                           .sampling = options.sampling,
                                           .uncertainty = options.uncertainty},
                                          job);
  result.depth = std::move(found.mean);
  result.stddev = std::move(found.stddev);
  scale.to_values(result.depth);
  for (std::size_t i = 0; i < result.stddev.elements().size(); ++i) {
    result.stddev.elements()[i] *= scale.unit_per_level(result.depth.elements()[i]);
  }
}

}  // namespace mendfield::depth
