#include "labels/network/network_solver.h"

#include <cmath>

#include "compute/parallel.h"
#include "labels/coarse_pass.h"
#include "labels/network/specks.h"

namespace mendfield::labels {
namespace {

using nn::PixelTile;

/// With all that a first pass at this size may add to the label, and enough of the rest to compare with.
PixelTile with_surroundings(const PixelTile& bounds, int halvings, Offset size) {
  constexpr int kReach = 32;
  const Offset margin = {kReach << halvings, kReach << halvings};
  const int step = 8 << halvings;  // The network's coarsest cells then lie alike in every box.
  const PixelTile image = {{}, size};
  return PixelTile{bounds.begin - margin, bounds.end + margin}.within(image).coarser(step).finer(step).within(
      image);
}

/// The logits in a box, which are those of "outside" where the planes have none.
Plane logits_in(const PixelTile& box, const LabelPlanes& planes) {
  constexpr float kOutside = -8;
  Plane logits(box.size().y, box.size().x, 1, kOutside);
  const PixelTile shared = box.within({planes.corner, planes.corner + size_of(planes.logits)});
  for (int y = shared.begin.y; !shared.empty() && y < shared.end.y; ++y) {
    std::copy_n(&planes.logits(y - planes.corner.y, shared.begin.x - planes.corner.x), shared.size().x,
                &logits(y - box.begin.y, shared.begin.x - box.begin.x));
  }
  return logits;
}

/// Calls `write(row, column, probability)` for each pixel of the logits, whose first lies at `corner`.
template <class Write>
void for_probabilities(const Plane& logits, Offset corner, const Write& write) {
  parallel_rows(logits.height(), logits.width(), [&](int y) {
    // Far from a border, most pixels have their neighbour's logit.
    float last = 0;
    float probability = 0.5F;
    for (int x = 0; x < logits.width(); ++x) {
      if (std::exchange(last, logits(y, x)) != logits(y, x)) probability = 1 / (1 + std::exp(-last));
      write(corner.y + y, corner.x + x, probability);
    }
  });
}

/// Labels are refined apart. The ground gets what they leave, and then all are brought to a sum of 1.
void combine_labels(std::span<const LabelPlanes> labels, int ground, Image<float>& probabilities) {
  // What is left of the given probabilities decides where no label has a claim.
  constexpr float kLeft = 1e-6F;
  parallel_rows(probabilities.height(), probabilities.width(), [&](int y) {
    for (float& share :
         std::span(probabilities.row(y), std::size_t{1} * probabilities.width() * probabilities.channels()))
      share *= kLeft;
  });
  for (int l = 0; l < probabilities.channels(); ++l) {
    for_probabilities(labels[l].logits, labels[l].corner,
                      [&](int y, int x, float share) { probabilities(y, x, l) += share; });
  }
  parallel_rows(probabilities.height(), probabilities.width(), [&](int y) {
    for (int x = 0; x < probabilities.width(); ++x) {
      const std::span shares(&probabilities(y, x), probabilities.channels());
      float sum = 0;
      for (const float share : shares) sum += share;
      const float rest = std::max(1 - sum, 0.0F);
      shares[ground] += rest;
      for (float& share : shares) share *= 1 / (sum + rest);
    }
  });
}

void write_with_complement(const LabelPlanes& planes, int label, Image<float>& probabilities) {
  const auto write = [&](int y, int x, float share) {
    probabilities(y, x, label) = share;
    probabilities(y, x, 1 - label) = 1 - share;
  };
  for_probabilities(planes.logits, planes.corner, write);
}

}  // namespace

bool suits_network(const Input& input, const BorderOptions& options) {
  const Scores& scores = input.scores();
  const std::vector<double> spacing = input.blank_problem({1, 1}).space.spacing;
  const bool plain_image = input.grid().slices == 1 && std::ranges::max(spacing) < 1.5 &&
                           !input.has_depth() && !scores.any_ignored() && !scores.scribbles();
  const Image<float> pixel = input.guide().read({{}, {1, 1, 1}}).values;
  // That is the window of a mask 12 pixels wide. The network can take a smaller one for a speck.
  constexpr int kLeastSide = 44;
  const bool like_training = !pixel.empty() && (pixel.channels() <= 3 || options.is_mask) &&
                             std::max(input.grid().height, input.grid().width) >= kLeastSide;
  return plain_image && (like_training || options.opacity);
}

NetworkSolver::NetworkSolver(const Input& input, const LoadedNetwork& network, const BorderOptions& options,
                             std::int64_t most_pixels)
    : input_(input), options_(options), cascade_(network, input.blank_problem({1, 1}).device) {
  options_.cell = std::max(options.cell, input.scores().stretch());
  if (input.grid().point_count() <= most_pixels) return;
  // A window runs at least the two passes that every label gets.
  for (shrinking_ = 2; input.grid().point_count() >> 2 * shrinking_ > most_pixels;) ++shrinking_;
  survey();
}

bool NetworkSolver::refines(int label) const {
  const Scores& scores = input_.scores();
  return scores.contenders().size() > 1 &&
         (options_.is_mask ? label == 1 : label != ground_of(scores.shares()));
}

void NetworkSolver::survey() {
  const LabelProblem small = shrunk_problem(input_, 1 << shrinking_);
  const Offset size = size_of(small.probabilities);
  const Leads leads(small.probabilities);
  PhotoPyramid photos(colors_of(small.guide, size));
  overviews_.resize(small.labels());
  for (int label = 0; label < small.labels(); ++label) {
    if (!refines(label) || leads.bounds(label).empty()) continue;
    Overview& overview = overviews_[label];
    overview.range = leads.range(label);
    const Plane near = leads.of(label, with_surroundings(leads.bounds(label), 0, size), leads.range(label));
    overview.scale = LabelScale::of(near, size, 1 << shrinking_, options_.cell);
    const int halvings = overview.scale.halvings - shrinking_;
    if (halvings < 0) continue;
    const PixelTile box = with_surroundings(leads.bounds(label), halvings, size);
    overview.planes = {box.begin, leads.of(label, box, leads.range(label))};
    cascade_.refine(photos, halvings, false, overview.planes);
    overview.planes.given = {};
  }
}

LabelPlanes NetworkSolver::refine(const LabelProblem& problem, const Leads& leads, int label,
                                  PhotoPyramid& photos) {
  const Offset size = size_of(problem.probabilities);
  const PixelTile& bounds = leads.bounds(label);
  const Overview* overview = overviews_.empty() ? nullptr : &overviews_[label];
  const LeadRange range =
      overview != nullptr ? overview->range.value_or(leads.range(label)) : leads.range(label);
  const bool begun = overview != nullptr && !overview->planes.logits.empty();
  if (!begun && bounds.empty()) return {};
  const LabelScale scale = overview != nullptr
                               ? overview->scale
                               : LabelScale::of(leads.of(label, with_surroundings(bounds, 0, size), range),
                                                size, 1, options_.cell);
  const PixelTile box = begun ? PixelTile{{}, size} : with_surroundings(bounds, scale.halvings, size);
  LabelPlanes planes = {box.begin, {}};
  if (begun) {
    const Offset corner = {problem.corner[1], problem.corner[2]};
    planes.logits = logits_in(PixelTile{corner, corner + size}.coarser(1 << shrinking_), overview->planes);
    if (bounds.empty() && std::ranges::max(planes.logits.elements()) < 0) return {};
  }
  planes.given = leads.of(label, box, range);
  cascade_.refine(photos, begun ? shrinking_ - 1 : scale.halvings, options_.opacity, planes);
  dissolve_specks(scale.largest_speck, planes.logits);
  most_halvings_ = std::max(most_halvings_, scale.halvings);
  planes.given = {};
  return planes;
}

Plane NetworkSolver::solve(LabelProblem& problem) {
  Image<float>& probabilities = problem.probabilities;
  const Offset size = size_of(probabilities);
  std::vector<LabelPlanes> labels(problem.labels());
  if (problem.labels() > 1) {
    const Leads leads(probabilities);
    PhotoPyramid photos(colors_of(std::exchange(problem.guide, {}), size));
    for (int label = 0; label < problem.labels(); ++label) {
      if (refines(label)) labels[label] = refine(problem, leads, label, photos);
    }
  }
  if (problem.labels() == 2) {
    const int label = refines(0) ? 0 : 1;
    write_with_complement(labels[label], label, probabilities);
  } else {
    combine_labels(labels, ground_of(problem.shares), probabilities);
  }
  if (!options_.opacity) return {};
  // A mask that has no rival covers everything.
  Plane opacity(size.y, size.x, 1, problem.classes.front() == 1 ? 1 : 0);
  for_probabilities(labels.back().opacity, labels.back().corner,
                    [&](int y, int x, float share) { opacity(y, x) = share; });
  return opacity;
}

}  // namespace mendfield::labels
