#include "labels/scores.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "compute/scratch.h"
#include "core/elements.h"
#include "crf/mean_field.h"
#include "crf/softmax.h"
#include "labels/cell_array.h"
#include "labels/layout.h"

namespace mendfield {

ScoresAre scores_are_of(ElementType type, const LabelInputOptions& options) {
  return options.scores_are.value_or(is_floating(type) ? ScoresAre::probabilities : ScoresAre::labels);
}

namespace labels {
namespace {

PointGrid grid_of(const ImageView& view, int slices) {
  require(slices >= 1 && view.height % slices == 0, "{} rows cannot be {} slices", view.height, slices);
  return {view.height / slices, view.width, slices};
}

std::string size_of(const PointGrid& grid) {
  return fmt::format("{}x{}", grid.width, grid.height) +
         (grid.slices > 1 ? fmt::format("x{}", grid.slices) : "");
}

}  // namespace

float probability_unit(ElementType type) {
  if (is_floating(type)) return 1;
  return visit_element_type(type,
                            []<class T>(T) { return 1 / static_cast<float>(std::numeric_limits<T>::max()); });
}

void require_stretchable(const PointGrid& given, const PointGrid& wanted) {
  require(can_stretch(given, wanted),
          "the scores are {} pixels, but color is {}; they may be smaller, but must show the same view",
          size_of(given), size_of(wanted));
}

Scores::Scores(Job& job, const ImageView& scores, const ImageView& color, const LabelInputOptions& options)
    : view_(scores), form_(scores_are_of(scores.type, options)) {
  require_label_array("the array of scores", scores);
  given_grid_ = grid_of(scores, options.slices);
  grid_ = color.given() ? grid_of(color, options.color_slices.value_or(options.slices)) : given_grid_;
  require_stretchable(given_grid_, grid_);
  if (grid_.point_count() != given_grid_.point_count()) {
    job.assume("The scores were stretched from {} to the guide's {} pixels.", size_of(given_grid_),
               size_of(grid_));
  }
  if (form_ == ScoresAre::labels) {
    take_label_map(job, options);
    return;
  }
  crf::require_label_count(given_grid_, scores.channels);
  require(!options.ignore && !options.scribbles.value_or(false),
          "ignore and scribbles are for label maps, and these scores are probabilities or logits");
  if (!options.scores_are) job.assume("The scores are probabilities.");
  if (scores.channels == 1) job.assume("The one channel of scores is that of label 1, against label 0.");
  classes_.resize(std::max(scores.channels, 2));
  std::iota(classes_.begin(), classes_.end(), 0);
  find_contenders();
}

void Scores::take_label_map(Job& job, const LabelInputOptions& options) {
  const LabelMap& map = map_.emplace("the array of scores", view_, options.ignore);
  classes_ = map.classes();
  require(!classes_.empty(), "every pixel is the ignore label, so there is no label to spread");
  if (!options.scores_are) {
    require(!map.looks_shaded(),
            "the scores have {} values that shade into each other, like probabilities or a mask that was "
            "saved as "
            "JPEG; set scores_are (--scores-are) to probabilities, or to labels if each value is a class",
            classes_.size());
    job.assume("The scores are a label map.");
  }
  contenders_.resize(classes_.size());
  std::iota(contenders_.begin(), contenders_.end(), 0);

  const std::vector<std::int64_t> counts = map.counts();
  const std::int64_t labelled = std::reduce(counts.begin(), counts.end());
  for (const auto count : counts) shares_.push_back(static_cast<float>(count) / static_cast<float>(labelled));
  const std::int64_t ignored = view_.pixel_count() - labelled;
  any_ignored_ = ignored > 0;
  scribbles_ = options.scribbles.value_or(ignored > labelled);
  if (scribbles_ && !options.scribbles)
    job.assume("Most pixels are ignored, so the others are scribbles, and stay.");
  if (any_ignored_) job.set_figure("ignored_pixels", static_cast<double>(ignored));
}

void Scores::read_class(int row, int column, int label, std::span<float> values) const {
  const bool logits = form_ == ScoresAre::logits;
  const bool complement = view_.channels == 1 && label == 0;
  if (complement && logits) return static_cast<void>(std::ranges::fill(values, 0.0F));
  const ImageView part = part_of(view_, row, column, 1, static_cast<int>(values.size()));
  read_row(part, 0, view_.channels == 1 ? 0 : label, values.data());
  if (logits) return;
  const float unit = probability_unit(view_.type);
  for (float& value : values) value = complement ? 1 - unit * value : unit * value;
}

void Scores::check_class(int row, int label, std::span<const float> values) const {
  // Half precision rounds a probability by up to this much.
  constexpr float kRounding = 1e-3F;
  const bool logits = form_ == ScoresAre::logits;
  const float low = logits ? -INFINITY : -kRounding;
  const float high = logits ? std::numeric_limits<float>::max() : 1 + kRounding;
  const auto invalid = [=](float score) { return static_cast<int>(!(score >= low)) + (score > high); };
  int invalid_count = 0;
  for (const float score : values) invalid_count += invalid(score);
  if (invalid_count == 0) return;
  const auto bad = std::ranges::find_if(values, invalid);
  refuse("the score of label {} is {} at {}{}", label, *bad,
         describe_pixel(given_grid_, row, static_cast<int>(bad - values.begin())),
         std::isfinite(*bad) ? ", which is no probability; are the scores logits or labels?" : "");
}

void Scores::find_contenders() {
  struct Standing {
    int wins = 0;
    int near_wins = 0;
  };
  const int labels = static_cast<int>(classes_.size());
  const std::size_t width = view_.width;
  const bool logits = form_ == ScoresAre::logits;
  Image<Standing> standings(view_.height, labels);
  Scratch<float> scratch(width * (labels + 1));
  parallel_rows(view_.height, view_.width, [&](int row) {
    const auto plane = [memory = scratch.mine(), width](int label) {
      return std::span(memory + label * width, width);
    };
    const std::span most = plane(labels);
    std::ranges::fill(most,
                      logits ? std::numeric_limits<float>::lowest() : std::numeric_limits<float>::min());
    // Backwards, so that a bad value in one sigmoid channel is named as label 1's.
    for (int label = labels - 1; label >= 0; --label) {
      read_class(row, 0, label, plane(label));
      check_class(row, label, plane(label));
      for (std::size_t x = 0; x < width; ++x) most[x] = std::max(most[x], plane(label)[x]);
    }
    // A label that is nowhere half as probable as the best gets weaker messages than it everywhere too.
    const float factor = logits ? 1 : 0.5F;
    const float offset = logits ? -std::numbers::ln2_v<float> : 0;
    for (int label = 0; label < labels; ++label) {
      Standing standing;
      for (std::size_t x = 0; x < width; ++x) {
        standing.wins += static_cast<int>(plane(label)[x] == most[x]);
        standing.near_wins += static_cast<int>(plane(label)[x] >= factor * most[x] + offset);
      }
      standings(row, label) = standing;
    }
  });
  for (int label = 0; label < labels; ++label) {
    Standing sum;
    for (int row = 0; row < view_.height; ++row) {
      sum = {sum.wins + standings(row, label).wins, sum.near_wins + standings(row, label).near_wins};
    }
    if (sum.near_wins == 0) continue;
    contenders_.push_back(label);
    shares_.push_back(static_cast<float>(sum.wins) / static_cast<float>(view_.pixel_count()));
  }
  require(!contenders_.empty(), "every label has the probability 0 at every pixel");
}

Image<float> Scores::read_given(const GridBox& box) const {
  // The floors make the labels equal where none is possible, and keep interpolation finite.
  const float low = form_ == ScoresAre::logits ? -1e30F : 1e-20F;
  const std::size_t count = contenders_.size();
  Image<float> given(box.rows(), box.width(), static_cast<int>(count));
  parallel_rows(box.rows(), box.width(), [&](int y) {
    const int row = box.row_in(given_grid_, y);
    float* out = given.row(y);
    if (map_) {
      std::vector<std::int16_t> places(box.width());
      map_->read(row, box.first[2], places);
      for (std::size_t x = 0; x < places.size(); ++x) {
        if (places[x] >= 0) out[x * count + places[x]] = 1;
      }
      return;
    }
    std::vector<float> values(box.width());
    for (std::size_t k = 0; k < count; ++k) {
      read_class(row, box.first[2], contenders_[k], values);
      for (std::size_t x = 0; x < values.size(); ++x) out[x * count + k] = std::max(values[x], low);
    }
  });
  return given;
}

void Scores::normalise(Image<float>& scores) const {
  parallel_rows(scores.height(), scores.width(), [&](int y) {
    for (int x = 0; x < scores.width(); ++x) {
      const std::span pixel(&scores(y, x), scores.channels());
      if (form_ == ScoresAre::logits) {
        crf::softmax_in_place(pixel);
        continue;
      }
      // A stretched pixel of a label map is ignored if most of what it came from is.
      const float sum = std::accumulate(pixel.begin(), pixel.end(), 0.0F);
      const float scale = map_ && sum < 0.5F ? 0 : 1 / sum;
      for (float& value : pixel) value *= scale;
    }
  });
}

Image<float> Scores::read(const GridBox& box) const {
  if (grid_.point_count() == given_grid_.point_count()) {
    Image<float> scores = read_given(box);
    if (!map_) normalise(scores);
    return scores;
  }
  CellArray small;
  for (int axis = 0; axis < 3; ++axis) {
    small.scale[axis] =
        static_cast<double>(GridBox::whole(grid_).size[axis]) / GridBox::whole(given_grid_).size[axis];
    small.cells.first[axis] = static_cast<int>(box.first[axis] / small.scale[axis]);
    small.cells.size[axis] = static_cast<int>(box.size[axis] / small.scale[axis]) + 2;
  }
  small.cells = small.cells.grown({1, 1, 1}, given_grid_);
  small.values = read_given(small.cells);
  Image<float> scores = enlarged(small, box);
  normalise(scores);
  return scores;
}

}  // namespace labels
}  // namespace mendfield
