#include "depth/training/batch.h"

#include <cmath>

#include "compute/parallel.h"
#include "depth/training/dice.h"
#include "depth/training/faults.h"
#include "depth/training/gaps.h"
#include "depth/training/guesses.h"
#include "linear/axis_map.h"
#include "linear/grid.h"

namespace mendfield::depth {
namespace {

enum class Task { holes, points, little, noise, faults, lidar, averaged, recorded, coarse };

/// Users also give distances as disparities and the reverse, so this share of the crops does too.
constexpr float kOtherKind = 0.05F;

/// One crop's task.
struct Posed {
  Image<float> given;
  Image<float> confidence;  ///< Empty is 1.
  float noise = 0;
  bool repair = false;
};

Task draw_task(const SceneBank& bank, bool can_repair, Random& random) {
  using enum Task;
  if (random.chance(bank.recorded_share())) return recorded;
  constexpr std::array kTasks = {holes,  holes,    holes,  holes,  holes,  holes, holes,
                                 points, points,   points, points, points, noise, noise,
                                 lidar,  averaged, lidar,  faults, faults, faults};
  return kTasks[random.below(kTasks.size() - (can_repair ? 0 : 3))];
}

Image<float> known_truth(const Crop& crop) {
  Image<float> values = crop.truth;
  std::ranges::transform(values.elements(), crop.known.elements(), values.elements().begin(),
                         [](float value, std::uint8_t known) { return known != 0 ? value : NAN; });
  return values;
}

Image<float> coarse_pixels(const Image<float>& fine, const Batch::Form& form) {
  const auto map =
      (form.footprint == linear::FootprintShape::area ? linear::AxisMap::area : linear::AxisMap::bicubic)(
          form.measured_size, form.crop_size);
  Image<float> coarse(form.measured_size, form.measured_size);
  std::vector<float> row;
  for (int y = 0; y < form.measured_size; ++y) {
    row.assign(form.crop_size, 0);
    int line = map.first_input(y);
    for (const float weight : map.weights(y)) {
      for (int x = 0; x < form.crop_size; ++x) row[x] += weight * fine(line, x);
      ++line;
    }
    map.apply(row.data(), coarse.row(y));
  }
  // Beside a deep edge, a bicubic footprint may see less than nothing.
  const float least = std::ranges::min(fine.elements()) / 8;
  for (float& value : coarse.elements()) value = std::max(value, least);
  return coarse;
}

void add_dense_faults(const Crop& crop, Random& random, Image<float>& given) {
  const float choice = random.uniform();
  if (choice < 0.2F) fatten_outlines(crop, random, given);
  if (choice > 0.8F) mix_edges(crop, random, given);
  if (choice < 0.2F || random.chance(0.25F)) cut_shadows(crop, random, given);
  if (random.chance(0.25F)) cut_holes(crop, random, given);
  if (std::abs(choice - 0.5F) < 0.3F || random.chance(0.4F)) {
    const bool large = random.chance(0.15F);
    add_speckles(crop, random.log_uniform(2e-4F, 2e-3F) / (large ? 5.0F : 1), large ? 12 : 5, random, given);
  }
}

/// A confidence in three grades that is mostly, but not only, low at the wrong measurements.
void grade_measurements(const Crop& crop, Random& random, Posed& posed) {
  const SmoothNoise doubt(crop.size, random.log_uniform(3, 20), random);
  const float low = random.uniform(0.1F, 0.5F);
  posed.confidence.assign(crop.size, crop.size);
  linear::for_offsets(0, crop.size - 1, [&](Offset p) {
    const bool wrong = std::abs(posed.given(p.y, p.x) - crop.truth(p.y, p.x)) > 0.03F * crop.truth(p.y, p.x);
    const float score = doubt(p.y, p.x) + (wrong ? 2.5F : 0);
    posed.confidence(p.y, p.x) = score > 1.8F ? low : score > 1.3F ? 0.5F : 1;
  });
}

/// Repair also meets clean input, so that it learns to leave that alone.
float repair_chance(Task task) {
  return task == Task::faults                            ? 1
         : task == Task::lidar || task == Task::recorded ? 0.8F
         : task == Task::averaged                        ? 0.7F
         : task == Task::points                          ? 0.4F
                                                         : 0.2F;
}

Posed pose(Task task, const Crop& crop, bool generated, const Batch::Form& form, bool can_repair,
           Random& random) {
  Posed posed{task == Task::coarse     ? coarse_pixels(crop.truth, form)
              : task == Task::recorded ? crop.recorded
                                       : known_truth(crop),
              {},
              0,
              form.repairs || (can_repair && task != Task::coarse && random.chance(repair_chance(task)))};
  Image<float>& given = posed.given;
  if (task == Task::holes || (task == Task::averaged && (!posed.repair || random.chance(0.3F))) ||
      (task == Task::noise && random.chance(0.2F))) {
    cut_holes(crop, random, given);
  }
  if (task == Task::points) keep_points(random, given);
  if (task == Task::little) keep_little(crop, random, given);
  if (task == Task::lidar) keep_scan_lines(random, given);
  if (task == Task::lidar && random.chance(0.6F)) lose_glossy_thing(crop, random, given);
  // The scanner stands beside the camera, and both move while it turns, so it may see past either side.
  for (int side = 0; task == Task::lidar && side < 2; ++side) {
    if (random.chance(!posed.repair ? 0.25F : side == 0 ? 1 : 0.6F)) see_past_outlines(crop, random, given);
  }
  if (task == Task::points && posed.repair && random.chance(0.65F))
    add_speckles(crop, random.log_uniform(0.01F, 0.08F), 0, random, given);
  if (task == Task::averaged && posed.repair && random.chance(0.3F))
    add_speckles(crop, random.log_uniform(3e-4F, 5e-3F), 1, random, given);
  if (task == Task::faults) add_dense_faults(crop, random, given);
  // A phone's coarse depth is rough, though it states no noise.
  if (task == Task::coarse && generated && crop.scene->kind == DepthKind::depth && random.chance(0.3F))
    roughen(crop, random, given);
  if (posed.repair && random.chance(0.12F)) grade_measurements(crop, random, posed);

  if (task == Task::noise || random.chance(0.05F)) {
    posed.noise =
        crop.scene->median * (task == Task::noise && random.chance(0.6F) ? random.log_uniform(0.025F, 0.08F)
                                                                         : random.log_uniform(0.002F, 0.1F));
  }
  if (std::ranges::all_of(given.elements(), [](float value) { return std::isnan(value); })) {
    const Offset p{random.below(crop.size), random.below(crop.size)};
    given(p.y, p.x) = crop.truth(p.y, p.x);
  }
  return posed;
}

/// The levels that the whole frame would get, stretched at random.
gated::Levels draw_levels(const TrainingScene& scene, const gated::Description& model, bool coarse,
                          float noise, Random& random) {
  ValueRange range = scene.range;
  range.least = std::max(range.least - 3 * noise, range.least / 100);
  gated::Levels levels = model.is_logarithmic(coarse)
                             ? logarithmic_levels(range, scene.kind, noise)
                             : scene.fitted_levels.at(!coarse && noise <= 0.1F * scene.range.least ? 1 : 0);
  levels.gain *= random.chance(0.5F) ? 1 : random.log_uniform(0.6F, 1.6F);
  return levels;
}

}  // namespace

std::optional<DepthKind> kind_for(const gated::Description& model, gated::Input input) {
  if (input == gated::for_disparities(input)) return DepthKind::disparity;
  if (input == gated::stand_in_for(input) && model.has(gated::for_disparities(input)))
    return DepthKind::depth;
  return std::nullopt;
}

Batch::Form Batch::Form::draw(int crop_size, const gated::Description& model, gated::Input input,
                              Random random) {
  const std::optional<DepthKind> kind = kind_for(model, input);
  if (!gated::is_coarse(input))
    return {crop_size, crop_size, {}, input == gated::Input::guided, input == gated::Input::repair, kind};
  constexpr std::array kUsualRatios = {2.0F, 4.0F, 4.0F, 4.0F, 4.0F, 8.0F, 8.0F, 8.0F, 8.0F, 16.0F};
  const float ratio =
      random.chance(0.75F) ? kUsualRatios[random.below(kUsualRatios.size())] : random.log_uniform(1.15F, 20);
  return {crop_size,
          std::max(2, static_cast<int>(static_cast<float>(crop_size) / ratio)),
          random.chance(0.3F) ? linear::FootprintShape::bicubic : linear::FootprintShape::area,
          false,
          false,
          kind};
}

void Batch::draw(const SceneBank& bank, const gated::Description& model, const Form& form, int count,
                 const Random& random, int first) {
  form_ = form;
  conditions_.resize(count);
  const auto resize = [count](auto& image, int side, int channels) {
    if (image.height() != count * side || image.width() != side) image.assign(count * side, side, channels);
  };
  for (Image<float>* image : {&values_, &noise_, &confidence_}) resize(*image, form.measured_size, 1);
  for (Image<float>* image : {&truth_, &cost_, &guess_}) resize(*image, form.crop_size, 1);
  resize(photo_, form.crop_size, 3);
  parallel_for(count, [&](int i) { draw_crop(bank, model, i, random.fork(first + i)); });
}

void Batch::draw_crop(const SceneBank& bank, const gated::Description& model, int index, Random random) {
  using Need = SceneBank::Need;
  const bool coarse = form_.measured_size != form_.crop_size;
  const bool can_repair =
      model.can_repair() && (form_.repairs || form_.has_guess || !model.has(gated::Input::repair));
  Task task = coarse                                    ? Task::coarse
              : form_.has_guess && random.chance(0.45F) ? Task::little
                                                        : draw_task(bank, can_repair, random);
  while (form_.repairs && !random.chance(repair_chance(task))) task = draw_task(bank, true, random);
  const auto [scene, generated] =
      bank.pick(task == Task::recorded                       ? Need::recorded
                : task == Task::averaged                     ? Need::averaged
                : task == Task::lidar && random.chance(0.7F) ? Need::street
                                                             : Need::any,
                form_.kind && !random.chance(kOtherKind) ? form_.kind : std::nullopt, random);
  Crop crop;
  crop.cut(*scene, form_.crop_size, random);
  const float doubt = form_.has_guess ? draw_guess(random, crop) : 0;
  // A sensor's own flaws are in the truth too, when its frames are all the truth that there is.
  if (generated && scene->kind == DepthKind::depth && task != Task::lidar && task != Task::averaged &&
      random.chance(0.45F)) {
    if (random.chance(0.7F)) fray_outlines(random, crop.truth);
    roughen(crop, random, crop.truth);
  }
  const Posed posed = pose(task, crop, generated, form_, can_repair, random);
  if (task == Task::lidar && scene->is_street) merge_scans(random, crop.truth);
  spoil_photo(posed.given, random, crop);

  gated::Levels levels = draw_levels(*scene, model, coarse, posed.noise, random);
  if (form_.has_guess) {
    const auto [least, most] = std::ranges::minmax(crop.guess.elements());
    reach_guess({0, least, most}, levels);
    std::ranges::copy(crop.guess.elements(), guess_.row(index * form_.crop_size));
  }
  conditions_[index] = {levels,
                        !crop.colour.empty() || form_.has_guess,
                        form_.kind ? form_.kind == DepthKind::depth
                                   : (scene->kind == DepthKind::depth) != random.chance(kOtherKind),
                        posed.noise > 0,
                        task == Task::averaged,
                        posed.repair,
                        model.sharp && task != Task::averaged && random.chance(0.55F),
                        doubt};

  const int first_measured = index * form_.measured_size;
  const bool graded_noise = random.chance(0.12F);
  Dice dice(random);
  for (std::size_t i = 0; i < posed.given.elements().size(); ++i) {
    const float noise =
        graded_noise ? posed.noise * (dice.chance(0.7F) ? 1 : 1 + 3 * dice.uniform()) : posed.noise;
    const float value = posed.given.elements()[i];
    values_.row(first_measured)[i] = noise > 0 ? std::max(value + noise * dice.normal(), value / 100) : value;
    noise_.row(first_measured)[i] = noise;
    confidence_.row(first_measured)[i] = posed.confidence.empty() ? 1 : posed.confidence.elements()[i];
  }
  const int first = index * form_.crop_size;
  const std::size_t pixels = crop.truth.elements().size();
  crop.colour.empty() ? std::fill_n(photo_.row(first), 3 * pixels, 0)
                      : std::copy_n(crop.colour.row(0), 3 * pixels, photo_.row(first));
  for (std::size_t i = 0; i < pixels; ++i) {
    // Users measure errors in their own unit, in which a level may grow with the value.
    const float value = crop.truth.elements()[i];
    const float ratio = (value + levels.offset) / (scene->median + levels.offset);
    using Curve = gated::Levels::Curve;
    cost_.row(first)[i] =
        levels.curve == Curve::identity
            ? 1
            : std::clamp(levels.curve == Curve::logarithm ? ratio : ratio * ratio, 0.3F, 3.0F);
    truth_.row(first)[i] = crop.known.elements()[i] != 0 ? value : NAN;
  }
}

gated::Frames Batch::frames() const {
  const auto any = [&](bool gated::Conditions::*flag) { return std::ranges::any_of(conditions_, flag); };
  return {conditions_,
          {form_.crop_size, form_.crop_size},
          values_,
          any(&gated::Conditions::noisy) ? noise_.view() : ImageView{},
          any(&gated::Conditions::repair) ? confidence_.view() : ImageView{},
          photo_,
          255,
          form_.footprint,
          form_.has_guess ? guess_.view() : ImageView{}};
}

}  // namespace mendfield::depth
