#include "experts/contrastive_divergence.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "experts/field_inference.h"

namespace mendfield::experts {
namespace {

constexpr float kLogitRatePerFilterRate = 5;

/// 1 where every pixel of the square of this side that starts (or, with `step` -1, ends) there is 1.
Image<float> eroded(Image<float> mask, int side, int step) {
  for (const linear::Offset axis : {linear::Offset{0, step}, linear::Offset{step, 0}}) {
    const Image<float> before = mask;
    for (int y = 0; y < mask.height(); ++y) {
      for (int x = 0; x < mask.width(); ++x) {
        const linear::Offset last = linear::Offset{y, x} + (side - 1) * axis;
        if (std::min(last.y, last.x) < 0 || last.y >= mask.height() || last.x >= mask.width()) mask(y, x) = 0;
        for (int i = 1; i < side && mask(y, x) != 0; ++i) mask(y, x) = before(y + i * axis.y, x + i * axis.x);
      }
    }
  }
  return mask;
}

}  // namespace

ContrastiveDivergence::ContrastiveDivergence(ExpertField field)
    : field_(std::move(field)),
      filter_optimiser_("filters", field_.count, field_.taps(), learn::Rule::adam),
      logit_optimiser_("logits", field_.count, kScales, learn::Rule::adam),
      channels_(field_.channels()) {}

double ContrastiveDivergence::condition_on_borders(std::span<const Image<float>> images) {
  Image<float> known(images[0].height(), images[0].width(), 1, 1);
  for (const Image<float>& image : images) {
    std::ranges::transform(image.elements(), known.elements(), known.elements().begin(),
                           [](float value, float so_far) { return std::isnan(value) ? 0 : so_far; });
  }
  cliques_ = eroded(known, field_.size, 1);
  Image<float> precision = eroded(cliques_, field_.size, -1);
  for (float& value : precision.elements()) value = value != 0 ? 0 : linear::kExact;
  for (std::size_t i = 0; i < images.size(); ++i) {
    channels_[i] = {{known.height(), known.width()}, {}, images[i], precision};
    for (float& value : channels_[i].values.elements()) value = std::isnan(value) ? 0 : value;
  }
  return std::accumulate(cliques_.elements().begin(), cliques_.elements().end(), 0.0);
}

double ContrastiveDivergence::step(std::span<const Image<float>> images, int sweeps, float rate,
                                   const Random& random) {
  const double cliques = std::max(condition_on_borders(images), 1.0);
  posterior_.prepare(field_, channels_, &cliques_);
  image_.reset(posterior_.grid(), field_.channels());
  for (int channel = 0; channel < field_.channels(); ++channel)
    posterior_.grid().store(channels_[channel].values, image_[channel]);

  FieldGradient gradient{std::vector<float>(field_.filters.size()), std::vector<float>(field_.logits.size())};
  const auto per_clique = static_cast<float>(1 / cliques);
  const double energy = posterior_.add_gradient(image_[0], per_clique, gradient);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    posterior_.draw_scales(image_[0], random.fork(sweep));
    posterior_.move_to_draw(image_[0], {kGibbsLimits.iterations, kGibbsLimits.relative / 2});
  }
  posterior_.add_gradient(image_[0], -per_clique, gradient);

  field_.remove_means(gradient.filters);
  filter_optimiser_.step(gradient.filters, rate, field_.filters);
  field_.remove_means(field_.filters);
  logit_optimiser_.step(gradient.logits, kLogitRatePerFilterRate * rate, field_.logits);
  return energy / cliques;
}

void ContrastiveDivergence::store_state(ModelContents& checkpoint) const {
  filter_optimiser_.store(checkpoint);
  logit_optimiser_.store(checkpoint);
}

void ContrastiveDivergence::restore(const ModelContents& checkpoint) {
  ExpertField stored = ExpertField::from(checkpoint);
  require(stored.has_intensity == field_.has_intensity && stored.has_depth == field_.has_depth &&
              stored.count == field_.count && stored.size == field_.size,
          "its channels or filters differ from this run's");
  field_ = std::move(stored);
  filter_optimiser_.restore(checkpoint);
  logit_optimiser_.restore(checkpoint);
}

}  // namespace mendfield::experts
