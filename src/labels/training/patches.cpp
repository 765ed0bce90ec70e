#include "labels/training/patches.h"

#include <cmath>
#include <numeric>

namespace mendfield::labels {
namespace {

/// What the guided kernels add to the logits in the first update. Empty if there are none.
Image<float> first_pulls(const LabelProblem& problem, const crf::MeanField& field, const Kernels& kernels) {
  if (kernels.guided.empty()) return {};
  Image<float> pulls(problem.probabilities.height(), problem.probabilities.width(), problem.labels());
  for (const Kernel& kernel : kernels.guided) {
    const Image<float> message = field.filter(kernel.number, problem.probabilities);
    for (std::size_t i = 0; i < pulls.elements().size(); ++i)
      pulls.elements()[i] += kernel.weight * message.elements()[i];
  }
  return pulls;
}

/// A box of at most `side` pixels along each axis.
GridBox random_box(const PointGrid& grid, int side, Random& random) {
  GridBox box = GridBox::whole(grid);
  for (int axis = 0; axis < 3; ++axis) {
    box.first[axis] = random.below(std::max(box.size[axis] - side, 0) + 1);
    box.size[axis] = std::min(box.size[axis], side);
  }
  return box;
}

/// Boxes of about equal size that cover the grid.
std::vector<GridBox> patch_boxes(const PointGrid& grid) {
  const int side = grid.slices == 1 ? 64 : 18;
  const Triple size = GridBox::whole(grid).size;
  std::vector<GridBox> boxes(1);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t parts = (size[axis] - 1) / side + 1;
    for (GridBox box : std::exchange(boxes, {})) {
      for (int part = 0; part < parts; ++part) {
        box.first[axis] = static_cast<int>(std::int64_t{size[axis]} * part / parts);
        box.size[axis] = static_cast<int>(std::int64_t{size[axis]} * (part + 1) / parts) - box.first[axis];
        boxes.push_back(box);
      }
    }
  }
  return boxes;
}

/// What wrong labels cost. A class with the union U and the IoU J loses 1 / U for a pixel that it misses, and
/// J / U for one that it takes wrongly.
class Costs {
 public:
  Costs(const ReadExample& example, const Pool& pool, const LabelProblem& problem)
      : problem_(problem), truth_(problem.probabilities.height(), problem.probabilities.width()) {
    const PointGrid& whole = example.input.grid();
    // Without a floor, a class of a few pixels would outweigh all others.
    const double least_union = 0.01 * static_cast<double>(whole.point_count());
    for (const std::int32_t label : problem.classes) {
      const auto own = example.given.of(label);
      const auto all = pool.examples > 0 ? pool.overlaps.of(label) : own;
      const double usual_union = all.in_either() / std::max(pool.examples, 1);
      const double per_pixel =
          example.weight / problem.labels() / ((own.in_either() + 3 * usual_union) / 4 + least_union);
      missed_.push_back(static_cast<float>(per_pixel));
      taken_.push_back(static_cast<float>(per_pixel * all.iou()));
    }
    if (pool.examples == 0) {
      // A gate for anyone's labels must be careful with thin things, where a few pixels make a gap or a
      // speck.
      BorderCounts borders;
      count_borders(problem.space.grid(), most_probable_labels(problem.probabilities), borders);
      harm_factor_ += static_cast<float>(0.6 * std::pow(borders.slim / (borders.all + 1), 2));
    }
    const std::vector<int> contenders =
        ClassTerms{problem.classes, {}, {}}.places_of(example.truth.classes());
    const GridBox box = {problem.corner, GridBox::whole(problem.space.grid()).size};
    for (int row = 0; row < box.rows(); ++row) {
      const std::span places(truth_.row(row), box.width());
      example.truth.read(box.row_in(whole, row), box.first[2], places);
      for (std::int16_t& place : places)
        place = static_cast<std::int16_t>(place < 0 ? -1 : contenders[place]);
    }
  }

  [[nodiscard]] std::vector<Patch::Target> targets(const GridBox& box, const Contests& contests) const {
    // Borders count more than their area says.
    constexpr float kBorderFactor = 1.5F;
    std::vector<Patch::Target> found;
    for (const Contests::Contest& contest : contests.list) {
      const int row = box.row_in(problem_.space.grid(), contest.point / box.width());
      const int x = box.first[2] + contest.point % box.width();
      const int label = truth_(row, x);
      if (label < 0) {
        found.emplace_back();
        continue;
      }
      const bool right = label == contest.own;
      const float cost = missed_[label] + taken_[right ? contest.rival : contest.own];
      found.push_back({label, cost * (right ? harm_factor_ : 1) * (near_border(row, x) ? kBorderFactor : 1)});
    }
    return found;
  }

 private:
  [[nodiscard]] bool near_border(int row, int x) const {
    const int height = problem_.space.grid().height;
    const int top = row / height * height;
    return std::ranges::any_of(std::array{-2, 2}, [&](int step) {
      return truth_(std::clamp(row + step, top, top + height - 1), x) != truth_(row, x) ||
             truth_(row, std::clamp(x + step, 0, truth_.width() - 1)) != truth_(row, x);
    });
  }

  const LabelProblem& problem_;
  Image<std::int16_t> truth_;  ///< Places among the problem's classes, or -1.
  std::vector<float> missed_;
  std::vector<float> taken_;
  float harm_factor_ = 1;  ///< How much more it costs to spoil a right label than to leave a wrong one.
};

double stake_of(std::span<const Patch::Target> targets) {
  return std::transform_reduce(targets.begin(), targets.end(), 0.0, std::plus(),
                               [](const auto& one) { return one.cost; });
}

}  // namespace

Patch::Patch(const LabelProblem& problem, const LabelSettings& settings, const GridBox& box,
             const Image<float>& pulls, Contests contests, std::vector<Target> targets)
    : classes_(problem.classes),
      contests_(std::move(contests)),
      targets_(std::move(targets)),
      stake_(stake_of(targets_)),
      field_(box.grid(), problem.labels()) {
  const PointGrid& outer = problem.space.grid();
  const LabelProblem part = {.space = {gauss::Tiling(box.grid()), problem.space.spacing},
                             .seed = problem.seed,
                             .probabilities = crop(problem.probabilities, outer, box),
                             .guide = {crop(problem.guide.values, outer, box), problem.guide.noise},
                             .depth = problem.depth.part(outer, box)};
  kernels_ = add_lattice_kernels(part, settings, field_);
  if (pulls.empty()) return;

  // The kernels reach beyond the patch. What the pixels out there add to the first message stays in the later
  // ones.
  const Image<float> with_all = crop(pulls, outer, box);
  const Image<float> with_own = first_pulls(part, field_, kernels_);
  float* pull = contests_.pulls.data();
  for (const Contests::Contest& contest : contests_.list) {
    for (std::size_t at = contest.point * contests_.labels, end = at + contests_.labels; at < end; ++at) {
      *pull++ += with_all.elements()[at] - with_own.elements()[at];
    }
  }
}

/// The loss of a pixel is log((1 + c) / (Q + c)), for the probability Q of its true label. Unlike the cross
/// entropy it is bounded, as the loss in IoU is, so errors that no CRF could mend do not steer the gate.
double Patch::loss_of(const Image<float>& probabilities, Image<float>& by_probabilities) const {
  constexpr float kCushion = 0.7F;
  double loss = 0;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    const std::size_t at = contests_.list[i].point * contests_.labels + targets_[i].label;
    const float cushioned = probabilities.elements()[at] + kCushion;
    const auto share = static_cast<float>(targets_[i].cost / stake_);
    loss += share * std::log((1 + kCushion) / cushioned);
    by_probabilities.elements()[at] = -share / cushioned;
  }
  return loss;
}

void Patch::add_class_gradient(const ClassTerms& terms, const crf::FieldGradient& found,
                               GateGradient& gradient) const {
  if (terms.classes.empty()) return;
  const std::vector<int> places = terms.places_of(classes_);
  const auto by_unary = found.unary.elements();
  for (std::size_t at = 0; at < by_unary.size(); at += places.size()) {
    for (std::size_t l = 0; l < places.size(); ++l) gradient.biases[places[l]] -= by_unary[at + l];
  }
  if (!kernels_.smooth) return;
  const double* by_cost = found.kernels[kernels_.smooth->number].compatibility.data();
  for (const int row : places) {
    for (const int column : places)
      gradient.extra_costs[row * terms.classes.size() + column] += static_cast<float>(*by_cost++);
  }
}

double Patch::learn(const Gate& gate, std::span<const float, kGateInputs> shifts, GateGradient& gradient) {
  const PointGrid& grid = field_.tiling().grid();
  const std::vector<int> places = gate.class_terms.places_of(classes_);
  Image<float> energies(grid.rows(), grid.width, field_.labels());
  Image<float> smooth_gains(grid.rows(), grid.width);
  Image<float> guided_gains(grid.rows(), grid.width);
  GatePass pass(gate, shifts);
  pass.forward(contests_, gate.class_terms.biases_at(places),
               {energies.row(0), smooth_gains.row(0), guided_gains.row(0)});
  field_.set_unary(energies);
  set_gains_and_costs(kernels_, smooth_gains, guided_gains, gate.class_terms.costs_at(places), field_);

  const crf::RecordedInference inference(field_, kTrainedIterations);
  Image<float> by_probabilities(grid.rows(), grid.width, field_.labels());
  const double loss = loss_of(inference.probabilities(), by_probabilities);
  const crf::FieldGradient found = inference.gradient(by_probabilities);

  std::vector<float> by_smooth(contests_.points);
  std::vector<float> by_guided(contests_.points);
  const auto add_gains = [&](const Kernel& kernel, std::vector<float>& sums) {
    std::ranges::transform(sums, found.kernels[kernel.number].gains.elements(), sums.begin(), std::plus());
  };
  if (kernels_.smooth) add_gains(*kernels_.smooth, by_smooth);
  for (const Kernel& kernel : kernels_.guided) add_gains(kernel, by_guided);
  pass.backward(contests_, {found.unary.row(0), by_smooth.data(), by_guided.data()}, gradient.weights.data());
  add_class_gradient(gate.class_terms, found, gradient);
  return loss;
}

Patches cut_patches(const ReadExample& example, const LabelModel& model, const Pool& pool, double count,
                    Random random) {
  const PointGrid& whole = example.input.grid();
  if (example.input.scores().contenders().size() == 1 || example.input.scores().scribbles()) return {};
  const GridBox window = random_box(whole, whole.slices == 1 ? 1536 : 128, random);
  const LabelProblem problem = Refiner(example.input, model, {kTrainedIterations}).read(window);
  crf::MeanField field(window.grid(), problem.labels());
  const Kernels kernels = add_lattice_kernels(problem, model.settings, field);
  const ContestFinder finder(problem, model.settings, field, kernels);
  const Image<float> pulls = first_pulls(problem, field, kernels);
  const Costs costs(example, pool, problem);

  const std::vector<GridBox> boxes = patch_boxes(window.grid());
  std::vector<double> stakes;
  Contests contests;
  for (const GridBox& box : boxes) {
    finder.find(box, contests);
    stakes.push_back(stake_of(costs.targets(box, contests)));
  }
  // Systematic sampling: a box is taken with a chance that follows its stake, and its costs grow to make up.
  const double stake_per_patch = std::reduce(stakes.begin(), stakes.end()) / count;
  const double seen =
      static_cast<double>(window.grid().point_count()) / static_cast<double>(whole.point_count());
  double due = random.uniform();
  Patches patches;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const double chance = stakes[i] > 0 ? std::min(stakes[i] / stake_per_patch, 1.0) : 0;
    due += chance;
    if (due < 1) continue;
    due -= 1;
    finder.find(boxes[i], contests);
    std::vector<Patch::Target> targets = costs.targets(boxes[i], contests);
    for (Patch::Target& target : targets) target.cost /= static_cast<float>(chance * seen);
    patches.push_back(std::make_unique<Patch>(problem, model.settings, boxes[i], pulls,
                                              std::exchange(contests, {}), std::move(targets)));
  }
  return patches;
}

}  // namespace mendfield::labels
