// Looking at a Field of Experts: draws from it, and its experts.
#include <algorithm>
#include <numeric>

#include "compute/aligned.h"
#include "experts/field_inference.h"
#include "mendfield/field.h"

namespace mendfield {
namespace {

using experts::ExpertField;

constexpr float kMidGrey = 127.5F;

const ExpertField& field_of(const Model& model, std::string_view job) {
  model.contents().require_kind(ExpertField::kKind, job);
  return model.contents().decoded<ExpertField>();
}

/// The middle of a plane, around mid-grey.
Image<float> centred_crop(const linear::Grid& grid, const float* plane, int margin) {
  Image<float> image(grid.height() - 2 * margin, grid.width() - 2 * margin);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) image(y, x) = plane[grid.index(y + margin, x + margin)];
  }
  const auto values = image.elements();
  const auto mean = static_cast<float>(std::accumulate(values.begin(), values.end(), 0.0) /
                                       static_cast<double>(values.size()));
  for (float& value : values) value += kMidGrey - mean;
  return image;
}

}  // namespace

FieldSample sample_field(const Model& model, int height, int width, const SampleOptions& options) {
  const ExpertField& field = field_of(model, "sampling");
  require_size("the sample", height, width);
  require(options.sweeps > 0, "sweeps is {}, and must be positive", options.sweeps);
  FieldSample sample;
  Job::run(options.run, sample.summary, [&](Job& job) {
    // Pixels at the border lie in few cliques and run wild, and the filters do not see the mean. So, as in
    // training, a ring is held fixed, and it is cut off with the pixels that feel it most.
    const int ring = field.size - 1;
    const int margin = ring + 8;
    const linear::Offset size{height + 2 * margin, width + 2 * margin};
    linear::Measurements border{size, {}, {size.y, size.x}, {size.y, size.x, 1, linear::kExact}};
    for (int y = ring; y < size.y - ring; ++y)
      std::fill_n(&border.precision(y, ring), size.x - 2 * ring, 0.0F);
    const std::vector channels(field.channels(), border);
    experts::FieldPosterior prior;
    prior.prepare(field, channels);

    const Random random(job.seed());
    AlignedVector<float> x(prior.image_size());
    prior.roughen(x.data(), 3, random.fork(-1));
    for (int sweep = 0; sweep < options.sweeps; ++sweep) {
      job.report("sampling", sweep, options.sweeps);
      prior.draw_scales(x.data(), random.fork(sweep));
      prior.move_to_draw(x.data(), experts::kGibbsLimits);
    }
    if (field.has_intensity) sample.intensity = centred_crop(prior.grid(), x.data(), margin);
    if (field.has_depth)
      sample.depth =
          centred_crop(prior.grid(), x.data() + field.depth_channel() * prior.grid().plane_size(), margin);
    job.stop(StopReason::completed, options.sweeps);
    job.lap("sampling");
  });
  return sample;
}

std::vector<Expert> experts_of(const Model& model) {
  const ExpertField& field = field_of(model, "listing experts");
  std::vector<Expert> all(field.count);
  for (int i = 0; i < field.count; ++i) {
    if (field.has_intensity) all[i].intensity_filter.assign(field.size, field.size);
    if (field.has_depth) all[i].depth_filter.assign(field.size, field.size);
    for (int tap = 0; tap < field.taps(); ++tap) {
      const auto [channel, pixel] = field.node_of(tap);
      (field.has_intensity && channel == 0 ? all[i].intensity_filter : all[i].depth_filter)(
          pixel.y, pixel.x) = field.coefficient(i, tap);
    }
    const experts::Mixture mixture = field.mixture(i);
    all[i].weights.assign(mixture.weights.begin(), mixture.weights.end());
    for (const float precision : mixture.precisions) all[i].variances.push_back(1.0 / precision);
  }
  return all;
}

}  // namespace mendfield
