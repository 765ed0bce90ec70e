#include "depth/judge/learning/sensing.h"

#include <algorithm>
#include <optional>

#include "depth/judge/learning/causes.h"
#include "depth/training/dice.h"
#include "depth/training/faults.h"
#include "depth/training/gaps.h"
#include "depth/training/guesses.h"

namespace mendfield::depth::judging {
namespace {

/// What a frame is mainly about. Those from `points` to `lidar` are sparse.
enum class Lesson {
  holes,
  blocks,
  large_hole,
  far,
  near,
  dark,
  surface,
  near_thing,
  clear_thing,
  dark_patch,
  coarse,
  noise,
  points,
  few_points,
  handful,
  row,
  rows,
  lidar
};

struct LessonPlan {
  Lesson lesson;
  int percent;
  float plain_share;     ///< Of its frames, those of plain geometry.
  float no_photo_share;  ///< Beside the few that lose their photo anyway.
  Emphasis emphasis{};
};

/// The risk is a chance under this mix, so the shares say how likely each cause is held to be.
constexpr std::array<LessonPlan, 18> kSyllabus = {{
    {Lesson::holes, 9, 0.1F, 0.08F, {.weight = 3}},
    {Lesson::blocks, 9, 0.65F, 0.35F, {.weight = 3}},
    {Lesson::large_hole, 8, 0.05F, 0.05F, {.caution = 3}},
    {Lesson::far, 13, 0.1F, 0.12F, {.held_share = 0.91F}},
    {Lesson::near, 12, 0.03F, 0.08F, {.caution = 2, .held_share = 0.92F}},
    {Lesson::dark, 7, 0, 0},
    {Lesson::surface, 2, 0, 0, {.caution = 1.5F}},
    {Lesson::near_thing, 4, 0.35F, 0, {.caution = 1.5F}},
    {Lesson::clear_thing, 3, 0, 0},
    {Lesson::dark_patch, 1, 0.2F, 0},
    {Lesson::coarse, 3, 0.15F, 0, {.weight = 3}},
    {Lesson::noise, 2, 0.2F, 0.1F, {.weight = 3}},
    {Lesson::points, 6, 0.15F, 0.08F, {.weight = 3, .caution = 1.7F}},
    {Lesson::few_points, 7, 0.03F, 0.08F, {.caution = 1.4F}},
    {Lesson::handful, 2, 0.25F, 0.3F, {.caution = 3}},
    {Lesson::row, 2, 0.25F, 0.3F, {.caution = 3}},
    {Lesson::rows, 5, 0, 0.05F, {.caution = 2}},
    {Lesson::lidar, 5, 0, 0.05F, {.weight = 3}},
}};

const LessonPlan& draw_lesson(Random& random) {
  int percent = random.below(100);
  return *std::ranges::find_if(kSyllabus,
                               [&](const LessonPlan& plan) { return (percent -= plan.percent) < 0; });
}

/// A coarse pixel is the mean of those that it covers, and unknown if half of them are.
Image<float> coarsened(const Image<float>& fine, int size) {
  Image<float> sums(size, size, 3);
  for (int y = 0; y < fine.height(); ++y) {
    for (int x = 0; x < fine.width(); ++x) {
      float* sum = &sums((2 * y + 1) * size / (2 * fine.height()), (2 * x + 1) * size / (2 * fine.width()));
      if (!std::isnan(fine(y, x))) sum[0] += fine(y, x);
      ++sum[std::isnan(fine(y, x)) ? 2 : 1];
    }
  }
  Image<float> coarse(size, size);
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x)
      coarse(y, x) = sums(y, x, 1) > sums(y, x, 2) ? sums(y, x, 0) / sums(y, x, 1) : NAN;
  }
  return coarse;
}

/// A LiDAR's pose and timing are never quite the camera's, which moves a road by about 1%.
void misplace_scan(Random& random, Image<float>& truth) {
  const SmoothNoise drift(truth.height(), random.log_uniform(4, 60), random);
  const float size = random.uniform(0.005F, 0.012F);
  for (int y = 0; y < truth.height(); ++y) {
    for (int x = 0; x < truth.width(); ++x) truth(y, x) *= 1 + size * drift(y, x);
  }
}

class Sensing {
 public:
  explicit Sensing(Random& random)
      : random_(random), plan_(draw_lesson(random)), has_prior_(random.chance(0.15F)) {}

  SensedFrame run(const SourceScenes& scenes, int largest_side) {
    cut_scene(scenes, largest_side);
    vary_scene(scenes);
    add_flaws_of_truth();
    measure_all();
    teach_lesson();
    // The scene's own guess knows nothing of a thing that was added.
    if (is(Lesson::near_thing) || is(Lesson::clear_thing)) crop_.guess = {};
    if (has_prior_) draw_guess(random_, crop_);
    add_further_causes();
    add_faults();
    spoil_photo(given_, random_, crop_);
    if (random_.chance(plan_.no_photo_share)) crop_.colour.assign(0, 0);
    return finish();
  }

 private:
  [[nodiscard]] bool is(Lesson lesson) const { return plan_.lesson == lesson; }
  [[nodiscard]] bool is_sparse() const { return plan_.lesson >= Lesson::points; }

  void cut_scene(const SourceScenes& scenes, int largest_side) {
    is_plain_ = random_.chance(plan_.plain_share);
    if (is_plain_) return cut_plain_scene(largest_side);
    source_ =
        is(Lesson::lidar) && random_.chance(0.75F) ? &scenes.pick_street(random_) : &scenes.pick(random_);
    const TrainingScene* scene = &source_->scene;
    const auto shorter_side = [&] { return std::min(scene->truth.height(), scene->truth.width()); };
    const float shrinking = std::max(static_cast<float>(shorter_side()) / static_cast<float>(largest_side),
                                     !is(Lesson::lidar) && random_.chance(0.45F) ? draw_shrinking() : 1);
    if (shrinking > 1) scene = &shrunk_.emplace(scene->shrunk(shrinking, false));
    float side = static_cast<float>(shorter_side()) * (random_.chance(0.5F) ? 1 : random_.uniform(0.75F, 1));
    if (is(Lesson::blocks) && random_.chance(0.3F)) side = random_.log_uniform(1, side);
    crop_.cut(*scene, std::clamp(static_cast<int>(side), 1, largest_side), random_);
  }

  float draw_shrinking() {
    return random_.chance(0.7F) ? random_.uniform(1.6F, 2.4F) : random_.log_uniform(1.2F, 6);
  }

  /// There are few real scenes, and the judge would learn them by heart.
  void vary_scene(const SourceScenes& scenes) {
    if (is_plain_ || source_->is_rendered || (has_prior_ && !crop_.guess.empty())) return;
    if (random_.chance(0.6F)) warp_distances(random_, crop_);
    if (!random_.chance(0.25F)) return;
    Crop other;
    other.cut(scenes.pick(random_).scene, crop_.size, random_);
    add_foreground_of(other, random_, crop_);
  }

  void cut_plain_scene(int largest_side) {
    const bool may_be_tiny = is(Lesson::blocks) || is(Lesson::noise) || is(Lesson::coarse);
    const float least = may_be_tiny && random_.chance(0.5F) ? 2 : 32;
    const int size = std::min(static_cast<int>(random_.log_uniform(least, 560)), largest_side);
    const bool needs_room = is(Lesson::far) || is(Lesson::near) || is(Lesson::handful) || is(Lesson::row);
    source_ = &plain_.emplace(plain_scene(size, needs_room || (size > 30 && random_.chance(0.25F)), random_));
    crop_.cut(source_->scene, size, random_);
    for (int things = size > 16 && random_.chance(0.5F) ? 1 + random_.below(3) : 0; things > 0; --things)
      add_near_thing(draw_thing(), false, random_, crop_);
  }

  Silhouette draw_thing() {
    return random_.chance(0.4F) ? draw_pillar(crop_.size, random_) : draw_shape(0.07F, 0.3F);
  }
  Silhouette draw_shape(float least_radius, float most_radius) {
    const float radius = random_.log_uniform(least_radius, most_radius);
    return draw_silhouette(crop_.size, radius, random_);
  }

  /// Where a sensor's frames are all the truth that there is, its flaws are in the truth too.
  void add_flaws_of_truth() {
    if (!source_->is_rendered || is(Lesson::lidar) || random_.chance(0.45F)) return;
    if (random_.chance(0.7F)) fray_outlines(random_, crop_.truth);
    roughen(crop_, random_, crop_.truth);
  }

  void measure_all() {
    given_ = crop_.truth;
    const bool fills_gaps = is(Lesson::coarse) && random_.chance(0.7F);
    for (std::size_t i = 0; i < given_.elements().size(); ++i) {
      float& value = given_.elements()[i];
      if ((crop_.known.elements()[i] == 0 && !fills_gaps) || value >= source_->sky) value = NAN;
    }
  }

  void teach_lesson() {
    const auto repeat = [&](int most, const auto& add) {
      for (int count = 1 + random_.below(most); count > 0; --count) add();
    };
    switch (plan_.lesson) {
      case Lesson::holes:
        return cut_holes(crop_, random_, given_);
      case Lesson::blocks:
        return repeat(
            3, [&] { lose_silhouette(draw_shape(0.03F, is_plain_ ? 0.25F : 0.15F), random_, given_); });
      case Lesson::large_hole:
        return lose_silhouette(draw_shape(0.16F, 0.36F), random_, given_);
      case Lesson::far:
        return lose_far(crop_, random_, given_);
      case Lesson::near:
        return lose_near(crop_, random_, given_);
      case Lesson::dark:
        return lose_dark(crop_, random_, given_);
      case Lesson::surface:
        return repeat(3, [&] { lose_surface(crop_, random_, given_); });
      case Lesson::near_thing: {
        const Silhouette thing = draw_thing();
        add_near_thing(thing, random_.chance(0.6F), random_, crop_);
        return lose_silhouette(thing, random_, given_);
      }
      case Lesson::clear_thing:
        return repeat(4, [&] {
          const Silhouette glass = draw_shape(0.04F, 0.15F);
          add_clear_thing(glass, random_, crop_);
          lose_glass(glass, random_, given_);
        });
      case Lesson::dark_patch: {
        const Silhouette patch = draw_shape(0.03F, 0.2F);
        add_dark_patch(patch, random_, crop_);
        return lose_silhouette(patch, random_, given_);
      }
      case Lesson::coarse:
      case Lesson::noise:
        if (random_.chance(0.3F)) lose_silhouette(draw_shape(0.03F, 0.2F), random_, given_);
        return;
      case Lesson::points:
        return keep_points(random_, given_);
      case Lesson::few_points:
        return keep_scattered(random_.log_uniform(40, 700), random_, given_);
      case Lesson::handful:
        return keep_handful(random_, given_);
      case Lesson::row:
        return keep_row(random_, given_);
      case Lesson::rows:
        keep_rows(random_, given_);
        if (random_.chance(0.8F)) lose_top(random_, given_);
        return;
      case Lesson::lidar:
        keep_scan_lines(random_, given_);
        if (random_.chance(0.5F)) lose_top(random_, given_);
        return;
    }
  }

  void add_further_causes() {
    if (is_plain_) return;
    if (!is_sparse() && random_.chance(source_->is_rendered ? 0.35F : 0.12F))
      cut_shadows(crop_, random_, given_);
    if (!is_sparse() && random_.chance(0.05F)) cut_holes(crop_, random_, given_);
    if (random_.chance(is(Lesson::coarse) || is(Lesson::noise) ? 0.2F : 0.04F))
      lose_far(crop_, random_, given_);
    if (random_.chance(is(Lesson::coarse) ? 0.08F : 0.02F)) lose_near(crop_, random_, given_);
    if (random_.chance(0.08F)) lose_borders(random_, given_);
    if (random_.chance(0.015F)) pad(random_, crop_, given_);
  }

  void add_faults() {
    repair_ = random_.chance(is_sparse() ? 0.25F : 0.1F);
    if (is(Lesson::lidar)) {
      if (random_.chance(0.85F)) see_past_outlines(crop_, random_, given_);
      if (source_->is_rendered) merge_scans(random_, crop_.truth);
      misplace_scan(random_, crop_.truth);
    } else if (!is_plain_ && random_.chance(repair_ ? 0.25F : is_sparse() ? 0.05F : 0)) {
      add_speckles(crop_, is_sparse() ? random_.log_uniform(0.005F, 0.05F) : 5e-4F, is_sparse() ? 0 : 4,
                   random_, given_);
    }
  }

  SensedFrame finish() {
    SensedFrame frame{std::move(given_), crop_.truth, std::move(crop_.colour)};
    frame.repair = repair_;
    frame.emphasis = plan_.emphasis;
    const bool as_disparity = random_.chance(source_->was_disparity ? 0.7F : 0.1F);
    const float median = crop_.scene->median;
    const auto in_unit = [&](float distance) { return as_disparity ? median / distance : distance / median; };
    frame.kind = as_disparity ? DepthKind::disparity : DepthKind::depth;
    for (float& value : frame.given.elements()) value = std::isfinite(value) ? in_unit(value) : NAN;
    std::ranges::transform(frame.truth.elements(), crop_.known.elements(), frame.truth.elements().begin(),
                           [&](float value, std::uint8_t known) {
                             return known == 0 ? NAN : value >= source_->sky ? INFINITY : in_unit(value);
                           });
    if (has_prior_) frame.prior = std::move(crop_.guess);
    for (float& value : frame.prior.elements()) value = in_unit(value);
    if (is(Lesson::coarse) && !frame.colour.empty()) {
      const float ratio = random_.log_uniform(2, 16);
      frame.given =
          coarsened(frame.given, std::max(static_cast<int>(static_cast<float>(crop_.size) / ratio), 1));
    }
    if (is(Lesson::noise) || random_.chance(0.02F)) frame.noise = random_.log_uniform(0.003F, 0.08F);
    Dice dice(random_);
    for (float& value : frame.given.elements()) {
      if (frame.noise > 0 && !std::isnan(value))
        value = std::max(value + frame.noise * dice.normal(), value / 100);
    }
    if (std::ranges::all_of(frame.given.elements(), [](float value) { return std::isnan(value); })) {
      const float middle = frame.truth(crop_.size / 2, crop_.size / 2);
      frame.given(frame.given.height() / 2, frame.given.width() / 2) = std::isfinite(middle) ? middle : 1;
    }
    return frame;
  }

  Random& random_;
  const LessonPlan& plan_;
  bool has_prior_;
  bool is_plain_ = false;
  bool repair_ = false;
  std::optional<SourceScene> plain_;
  std::optional<TrainingScene> shrunk_;
  const SourceScene* source_ = nullptr;
  Crop crop_;
  Image<float> given_;
};

}  // namespace

SensedFrame sense(const SourceScenes& scenes, int largest_side, Random& random) {
  return Sensing(random).run(scenes, largest_side);
}

}  // namespace mendfield::depth::judging
