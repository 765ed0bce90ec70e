#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "depth/level_scale.h"
#include "depth/registration.h"
#include "experts/contrastive_divergence.h"
#include "learn/training_loop.h"
#include "mendfield/field.h"

namespace mendfield {
namespace {

using experts::ExpertField;
using linear::Offset;

/// An example's channels in levels, with NaN where unknown.
using Channels = std::vector<Image<float>>;

Channels channels_of(const Example& example, std::size_t number) {
  Channels channels;
  const Photo photo(fmt::format("the photo of example {}", number), example.color);
  if (photo.given()) channels.push_back(photo.grey());
  if (!example.depth.given()) return channels;

  depth::DepthMap map;
  map.read(fmt::format("the depth map of example {}", number), example.depth);
  const depth::ValueRange range = map.range();
  require(range.known > 0, "the depth map of example {} has no measured pixel", number);
  if (photo.given()) {
    const Offset size{map.values.height(), map.values.width()};
    depth::require_registered(fmt::format("in example {}, depth", number), size, photo);
    channels[0] = Photo::of_levels(depth::PhotoResizer().resize(photo, size)).grey();
  }
  const depth::LevelScale scale(map.values.elements(), range, example.kind, true);
  for (float& value : map.values.elements()) value = scale.to_level(value);
  channels.push_back(std::move(map.values));
  return channels;
}

class FieldTrainer : public learn::Trainer {
 public:
  FieldTrainer(std::span<const Example> examples, const FieldTrainingOptions& options)
      : options_(options),
        random_(options.run.seed),
        learner_(ExpertField::untrained(examples[0].color.given(), examples[0].depth.given(), options.filters,
                                        options.filter_size, random_.fork(-1))) {
    for (std::size_t i = 0; i < examples.size(); ++i) {
      const Image<float>& first = examples_.emplace_back(channels_of(examples[i], i + 1))[0];
      require(std::min(first.height(), first.width()) >= 2 * options.filter_size - 1,
              "example {} is {}x{} pixels, too small for filters of size {}", i + 1, first.width(),
              first.height(), options.filter_size);
    }
  }

  double step(int number) override {
    Random random = random_.fork(number);
    const int columns = static_cast<int>(std::ceil(std::sqrt(options_.batch)));
    const int pitch = options_.patch_size + 1;
    Channels batch(learner_.field().channels(),
                   {(options_.batch + columns - 1) / columns * pitch, columns * pitch, 1, NAN});
    for (int i = 0; i < options_.batch; ++i)
      cut_patch(random, pitch * Offset{i / columns, i % columns}, batch);
    const float rate =
        static_cast<float>(options_.learning_rate) * learn::rate_schedule(number, options_.steps);
    return learner_.step(batch, options_.sweeps, rate, random.fork(0));
  }

  void store_model(ModelContents& contents) const override { learner_.field().store(contents); }
  void store_state(ModelContents& checkpoint) const override { learner_.store_state(checkpoint); }
  void restore(const ModelContents& checkpoint) override { learner_.restore(checkpoint); }

 private:
  void cut_patch(Random& random, Offset place, Channels& batch) const {
    const Channels& example = examples_[random.below(static_cast<int>(examples_.size()))];
    const int height = std::min(options_.patch_size, example[0].height());
    const int width = std::min(options_.patch_size, example[0].width());
    const Offset first{random.below(example[0].height() - height + 1),
                       random.below(example[0].width() - width + 1)};
    const bool mirrored = random.chance(0.5F);
    for (std::size_t channel = 0; channel < batch.size(); ++channel) {
      for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
          // Noise of one level undoes quantisation, whose exact zeros no density can fit.
          batch[channel](place.y + y, place.x + x) =
              example[channel](first.y + y, first.x + (mirrored ? width - 1 - x : x)) + random.uniform() -
              0.5F;
        }
      }
    }
  }

  const FieldTrainingOptions& options_;
  Random random_;
  experts::ContrastiveDivergence learner_;
  std::vector<Channels> examples_;
};

void check(std::span<const Example> examples, const FieldTrainingOptions& options) {
  require(!examples.empty(), "there is no example to train on");
  for (std::size_t i = 0; i < examples.size(); ++i) {
    require(examples[i].color.given() || examples[i].depth.given(),
            "example {} has neither a photo nor a depth map", i + 1);
    require(examples[i].color.given() == examples[0].color.given() &&
                examples[i].depth.given() == examples[0].depth.given(),
            "examples 1 and {} differ in their channels: all need a photo, or a depth map, or both", i + 1);
  }
  require(options.filters >= 1 && options.filters <= ExpertField::kMostFilters,
          "filters is {}, and must be from 1 to {}", options.filters, ExpertField::kMostFilters);
  require(options.filter_size >= 2 && options.filter_size <= ExpertField::kLargestFilter,
          "filter_size is {}, and must be from 2 to {}", options.filter_size, ExpertField::kLargestFilter);
  require(options.patch_size >= 2 * options.filter_size && options.patch_size <= 256,
          "patch_size is {}, and must be from twice the filters' size to 256", options.patch_size);
  require(options.batch >= 1 && options.batch <= 256, "batch is {}, and must be from 1 to 256",
          options.batch);
  require(options.sweeps > 0, "sweeps is {}, and must be positive", options.sweeps);
  require(options.learning_rate > 0 && options.learning_rate <= 1,
          "learning_rate is {}, and must be above 0 and at most 1", options.learning_rate);
}

}  // namespace

TrainingResult train_field(std::span<const Example> examples, const FieldTrainingOptions& options) {
  check(examples, options);
  const learn::TrainingPlan plan{ExpertField::kKind,
                                 options.steps,
                                 {{"batch", fmt::to_string(options.batch)},
                                  {"patch_size", fmt::to_string(options.patch_size)},
                                  {"sweeps", fmt::to_string(options.sweeps)},
                                  {"learning_rate", fmt::to_string(options.learning_rate)},
                                  {"examples", fmt::to_string(examples.size())},
                                  {"examples_digest", learn::digest_of(examples)}},
                                 options.checkpoint};
  return run_training(plan, options.run, [&] { return std::make_unique<FieldTrainer>(examples, options); });
}

}  // namespace mendfield
