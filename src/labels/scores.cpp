#include "labels/scores.h"

#include "compute/scratch.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/elements.h"
#include "crf/classes.h"
#include "labels/geodesic.h"
#include "mendfield/crf.h"

namespace mendfield::labels {
namespace {

/// Half precision rounds a probability by up to this much.
constexpr float kScoreRounding = 1e-3F;

}  // namespace

float probability_unit(ElementType type) {
  if (is_floating(type)) return 1;
  return visit_element_type(type,
                            []<class T>(T) { return 1 / static_cast<float>(std::numeric_limits<T>::max()); });
}

ScoresAre score_form(const ImageView& scores, const LabelInputOptions& options) {
  return options.scores_are.value_or(is_floating(scores.type) ? ScoresAre::probabilities : ScoresAre::labels);
}

Scores::Scores(Job& job, const Space& space, const ImageView& scores, const Guide& guide,
               const LabelInputOptions& options)
    : tiling_(space.tiling), view_(scores), form_(score_form(scores, options)) {
  if (form_ == ScoresAre::labels) {
    take_label_map(job, space, guide, options);
    return;
  }
  require(!options.ignore && !options.scribbles.value_or(false),
          "ignore and scribbles are for label maps, and these scores are probabilities or logits");
  if (!options.scores_are) job.assume("The scores are probabilities.");
  if (scores.channels == 1) job.assume("The one channel of scores is that of label 1, against label 0.");
  classes_.resize(std::max(scores.channels, 2));
  std::iota(classes_.begin(), classes_.end(), 0);
  find_contenders();
}

void Scores::take_label_map(Job& job, const Space& space, const Guide& guide,
                            const LabelInputOptions& options) {
  if (!options.scores_are) job.assume("The scores are a label map.");
  crf::collect_classes("the array of scores", view_, options.ignore, kMaxLabels, classes_);
  require(!classes_.empty(), "every pixel is the ignore label, so there is no label to spread");
  contenders_.resize(classes_.size());
  std::iota(contenders_.begin(), contenders_.end(), 0);
  numbers_ = crf::number_classes<std::int16_t>(view_, classes_, -1);

  const auto ignored = std::ranges::count(numbers_.elements(), -1);
  if (options.scribbles.value_or(2 * ignored > view_.pixel_count())) {
    clamped_ = numbers_;
    if (!options.scribbles) job.assume("Most pixels are ignored, so the others are scribbles, and stay.");
  }
  if (ignored > 0) {
    spread_labels(space, guide, numbers_);
    job.set_figure("ignored_pixels", static_cast<double>(ignored));
  }
  std::vector<int> counts(classes_.size());
  for (const int label : numbers_.elements()) ++counts[label];
  for (const int count : counts)
    shares_.push_back(static_cast<float>(count) / static_cast<float>(view_.pixel_count()));
}

void Scores::read_planes(const gauss::Tile& tile, float* planes) const {
  const std::size_t size = tiling_.plane_size();
  const bool logits = form_ == ScoresAre::logits;
  const float unit = logits ? 1 : probability_unit(view_.type);
  const float low = logits ? -INFINITY : -kScoreRounding;
  const float high = logits ? std::numeric_limits<float>::max() : 1 + kScoreRounding;
  const auto invalid = [=](float score) { return static_cast<int>(!(score >= low)) + (score > high); };
  float* first = view_.channels == 1 ? planes + size : planes;
  for (int channel = 0; channel < view_.channels; ++channel) {
    const std::span plane(first + channel * size, tile.count);
    tiling_.read(tile, view_, channel, plane.data());
    int invalid_count = 0;
    for (float& score : plane) invalid_count += invalid(score *= unit);
    if (invalid_count == 0) continue;
    const auto bad = std::ranges::find_if(plane, invalid);
    refuse("the score of label {} is {} at {}{}", view_.channels == 1 ? 1 : channel, *bad,
           tiling_.describe(tile, static_cast<int>(bad - plane.begin())),
           std::isfinite(*bad) ? ", which is no probability; are the scores logits or labels?" : "");
  }
  if (view_.channels == 1) {
    for (int i = 0; i < tile.count; ++i) planes[i] = logits ? 0 : 1 - first[i];
  }
  if (!logits) return;
  std::vector<float> most(tile.count, std::numeric_limits<float>::lowest());
  for (std::size_t label = 0; label < classes_.size(); ++label) {
    for (int i = 0; i < tile.count; ++i) most[i] = std::max(most[i], planes[label * size + i]);
  }
  for (std::size_t label = 0; label < classes_.size(); ++label) {
    for (int i = 0; i < tile.count; ++i)
      planes[label * size + i] = std::exp(planes[label * size + i] - most[i]);
  }
}

void Scores::find_contenders() {
  // A label that is nowhere half as probable as the best gets weaker messages than it everywhere too.
  constexpr float kNearWinning = 0.5F;
  struct Standing {
    int wins = 0;
    int near_wins = 0;
  };
  const std::size_t labels = classes_.size();
  const std::size_t size = tiling_.plane_size();
  std::vector<Standing> standings(tiling_.tiles().size() * labels);
  Scratch<float> scratch(size * labels);
  tiling_.parallel([&](const gauss::Tile& tile) {
    const float* planes = scratch.mine();
    read_planes(tile, scratch.mine());
    std::vector<float> most(tile.count, std::numeric_limits<float>::min());
    for (std::size_t label = 0; label < labels; ++label) {
      for (int i = 0; i < tile.count; ++i) most[i] = std::max(most[i], planes[label * size + i]);
    }
    for (std::size_t label = 0; label < labels; ++label) {
      Standing standing;
      for (int i = 0; i < tile.count; ++i) {
        standing.wins += static_cast<int>(planes[label * size + i] == most[i]);
        standing.near_wins += static_cast<int>(planes[label * size + i] >= kNearWinning * most[i]);
      }
      standings[tile.index * labels + label] = standing;
    }
  });
  for (std::size_t label = 0; label < labels; ++label) {
    Standing sum;
    for (std::size_t i = label; i < standings.size(); i += labels) {
      sum = {sum.wins + standings[i].wins, sum.near_wins + standings[i].near_wins};
    }
    if (sum.near_wins == 0) continue;
    contenders_.push_back(static_cast<int>(label));
    shares_.push_back(static_cast<float>(sum.wins) / static_cast<float>(view_.pixel_count()));
  }
  require(!contenders_.empty(), "every label has the probability 0 at every pixel");
}

void Scores::read(const gauss::Tile& tile, std::size_t stride, float* planes, float* rows) const {
  const std::size_t count = contenders_.size();
  std::fill_n(rows, tile.padded_count() * stride, 0.0F);
  if (form_ == ScoresAre::labels) {
    return tiling_.for_each_row(tile, [&](int row, int at) {
      for (int x = 0; x < tile.width; ++x) rows[(at + x) * stride + numbers_(row, tile.x + x)] = 1;
    });
  }
  read_planes(tile, planes);
  // The floor makes the labels equal where all are 0.
  constexpr float kFloor = 1e-20F;
  for (int i = 0; i < tile.count; ++i, rows += stride) {
    float sum = 0;
    for (std::size_t k = 0; k < count; ++k)
      sum += rows[k] = std::max(planes[contenders_[k] * tiling_.plane_size() + i], kFloor);
    const float scale = 1 / sum;
    for (std::size_t k = 0; k < count; ++k) rows[k] *= scale;
  }
}

}  // namespace mendfield::labels
