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
#include "labels/placement.h"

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

float largest_value(const ImageView& view) {
  float top = 0;
  std::vector<float> row(view.width);
  for (int y = 0; y < view.height; ++y) {
    for (int channel = 0; channel < view.channels; ++channel) {
      read_row(view, y, channel, row.data());
      top = std::max(top, std::ranges::max(row));
    }
  }
  return top;
}

float probability_unit(ElementType type, float top) {
  if (is_floating(type)) return 1;
  for (const float full : {1.0F, 255.0F, 65535.0F}) {
    if (element_size(type) > 2 && top <= full) return 1 / full;
  }
  return visit_element_type(type,
                            []<class T>(T) { return 1 / static_cast<float>(std::numeric_limits<T>::max()); });
}

void require_same_view(const PointGrid& given, const PointGrid& wanted) {
  require(can_show_same_view(given, wanted),
          "the scores are {} pixels, but color is {}; they must show the same view, and be no larger unless "
          "padding says how they fit",
          size_of(given), size_of(wanted));
}

LabelInputOptions with_padding(Job& job, const ImageView& scores, const GuideReader& guide,
                               LabelInputOptions options) {
  if (options.padding || !guide.view().given()) return options;
  require_label_array("the array of scores", scores);
  const PointGrid given = grid_of(scores, options.slices);
  const PointGrid photo = grid_of(guide.view(), options.color_slices.value_or(options.slices));
  if (!aspects_differ(given, photo)) return options;
  require_same_view(given, photo);
  PaddingJudge judge(guide, given);
  Summary unused;
  Job::run({thread_count()}, unused,
           [&](Job& quiet) { judge.add_borders(Scores(quiet, scores, {}, options).winners(), 0, 0); });
  options.padding = judge.decide(job);
  return options;
}

Scores::Scores(Job& job, const ImageView& scores, const ImageView& color, const LabelInputOptions& options)
    : view_(scores), form_(scores_are_of(scores.type, options)), ignore_(options.ignore) {
  require_label_array("the array of scores", scores);
  given_grid_ = grid_of(scores, options.slices);
  grid_ = color.given() ? grid_of(color, options.color_slices.value_or(options.slices)) : given_grid_;
  const Padding padding = options.padding.value_or(Padding::none);
  const bool is_image = given_grid_.slices == 1 && grid_.slices == 1;
  require(padding == Padding::none || (is_image && color.given()),
          "padding is for an image beside its photo");
  if (!options.padding || !is_image) require_same_view(given_grid_, grid_);
  place(job, padding);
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
  if (!is_floating(view_.type)) unit_ = probability_unit(view_.type, largest_value(view_));
  find_contenders();
}

void Scores::place(Job& job, Padding padding) {
  const Placement placement = Placement::over_photo(given_grid_, grid_, padding);
  GridBox kept = GridBox::whole(given_grid_);
  cell_size_[0] = static_cast<double>(grid_.slices) / given_grid_.slices;
  for (int axis = 1; axis < 3; ++axis) {
    cell_size_[axis] = placement.cell[axis - 1];
    // Of an odd number of padded cells, the one left over lies at the end.
    kept.first[axis] = static_cast<int>(placement.to_cells(axis - 1, 0) + 0.4);
    const auto inside = static_cast<int>(std::lround(GridBox::whole(grid_).size[axis] / cell_size_[axis]));
    kept.size[axis] = std::clamp(inside, 1, kept.size[axis] - kept.first[axis]);
    origin_[axis] = placement.to_photo(axis - 1, kept.first[axis]);
  }
  first_cell_ = kept.first;
  given_grid_ = kept.grid();
  view_ = part_of(view_, kept.first[1], kept.first[2], kept.rows(), kept.width());
  if (is_stretched())
    job.assume("The scores were stretched from {} to the guide's {} pixels.", size_of(given_grid_),
               size_of(grid_));
}

Triple Scores::cell_at(const Triple& pixel) const {
  Triple cell = GridBox::whole(given_grid_).size;
  for (int axis = 0; axis < 3; ++axis)
    cell[axis] = std::clamp(static_cast<int>((pixel[axis] + 0.5 - origin_[axis]) / cell_size_[axis]), 0,
                            cell[axis] - 1);
  return cell;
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
  const float unit = unit_;
  for (float& value : values) value = complement ? 1 - unit * value : unit * value;
}

void Scores::check_class(int row, int label, std::span<const float> values) const {
  const auto invalid = [logits = form_ == ScoresAre::logits](float score) {
    return !is_score(score, logits);
  };
  int invalid_count = 0;
  for (const float score : values) invalid_count += static_cast<int>(invalid(score));
  if (invalid_count == 0) return;
  const auto bad = std::ranges::find_if(values, invalid);
  refuse("the score of label {} is {} at {}{}", label, *bad,
         describe_pixel(given_grid_, first_cell_[1] + row,
                        first_cell_[2] + static_cast<int>(bad - values.begin())),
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
        if (places[x] >= 0) out[x * count + (shared_ ? shared_->channel_of(places[x]) : places[x])] = 1;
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
  if (!is_stretched()) {
    Image<float> scores = read_given(box);
    if (!map_) normalise(scores);
    return scores;
  }
  CellArray small = {{}, {cell_at(box.first), {}}, cell_size_, origin_};
  for (int axis = 0; axis < 3; ++axis)
    small.cells.size[axis] = static_cast<int>(box.size[axis] / cell_size_[axis]) + 2;
  small.cells = small.cells.grown({1, 1, 1}, given_grid_);
  small.values = read_given(small.cells);
  Image<float> scores = enlarged(small, box);
  normalise(scores);
  return scores;
}

Image<std::int32_t> Scores::winners() const {
  Image<std::int32_t> winners(grid_.rows(), grid_.width);
  parallel_rows(winners.height(), winners.width(), [&](int y) {
    const Image<float> row = read(GridBox::of_row(grid_, y));
    for (int x = 0; x < winners.width(); ++x) {
      const int label = largest_of(&row(0, x), row.channels());
      winners(y, x) = row(0, x, label) > 0 ? class_of(label) : static_cast<std::int32_t>(ignore_.value_or(0));
    }
  });
  return winners;
}

bool Scores::share_channels() {
  if (!map_ || scribbles_) return false;
  shared_ = SharedChannels::find(*map_, given_grid_);
  if (!shared_) return false;
  std::vector<float> shares(shared_->count());
  for (int place = 0; place < std::ssize(shares_); ++place)
    shares[shared_->channel_of(place)] += shares_[place];
  shares_ = std::move(shares);
  // Both lists count from 0 on.
  contenders_.resize(shares_.size());
  classes_.assign(contenders_.begin(), contenders_.end());
  return true;
}

CompactLabelResult Scores::restore_classes(LabelResult of_channels) const {
  constexpr int kLikeliest = 4;
  if (!shared_ || !map_) return {std::move(of_channels)};
  const SharedChannels& shared = *shared_;
  const LabelMap& map = *map_;
  const Image<float>& by_channel = of_channels.probabilities;
  CompactLabelResult result = {{std::move(of_channels.labels), {}, map.classes(), {}}};
  if (!by_channel.empty()) {
    result.likeliest.assign(grid_.rows(), grid_.width, kLikeliest);
    result.probabilities.assign(grid_.rows(), grid_.width, kLikeliest);
  }
  parallel_rows(grid_.rows(), grid_.width, [&](int row) {
    std::vector<std::pair<float, std::int16_t>> rivals;
    for (int x = 0; x < grid_.width; ++x) {
      const Triple cell = cell_at({row / grid_.height, row % grid_.height, x});
      const int winning_channel = result.labels(row, x);
      std::int16_t winner = shared.place_of(winning_channel, cell);
      // A channel may win where none of its classes is near. The given label then stays, or any near one.
      if (winner < 0) map.read(cell[0] * given_grid_.height + cell[1], cell[2], {&winner, 1});
      for (int channel = 0; winner < 0; ++channel) winner = shared.place_of(channel, cell);
      result.labels(row, x) = result.classes[winner];
      if (by_channel.empty()) continue;

      rivals.assign(1, {by_channel(row, x, winning_channel), winner});
      for (int channel = 0; channel < shared.count(); ++channel) {
        const std::int16_t place = shared.place_of(channel, cell);
        if (place >= 0 && place != winner) rivals.emplace_back(by_channel(row, x, channel), place);
      }
      std::sort(rivals.begin() + 1, rivals.end(), std::greater());
      rivals.resize(kLikeliest);
      float sum = 0;
      for (const auto& rival : rivals) sum += rival.first;
      for (int k = 0; k < kLikeliest; ++k) {
        result.probabilities(row, x, k) = rivals[k].first / sum;
        result.likeliest(row, x, k) = rivals[k].second;
      }
    }
  });
  return result;
}

}  // namespace labels
}  // namespace mendfield
