#include "shape/filler.h"

#include <numeric>
#include <set>

#include "compute/parallel.h"
#include "shape/potentials.h"

namespace mendfield::shape {
namespace {

/// Between these depths a belief passes from this level to the next coarser one.
constexpr float kShallow = 20;
constexpr float kDeep = Hole::kReach;

/// A coarse pixel is known if any of its four is, so holes shrink.
Canvas halved(const Canvas& canvas) {
  Canvas coarse((canvas.height() + 1) / 2, (canvas.width() + 1) / 2, 1, kUnknown);
  for (int y = 0; y < canvas.height(); ++y) {
    for (int x = 0; x < canvas.width(); ++x) {
      if (coarse(y / 2, x / 2) == kUnknown) coarse(y / 2, x / 2) = canvas(y, x);
    }
  }
  return coarse;
}

/// Mixes in the coarse beliefs, interpolated linearly. Round a deep pixel all coarse pixels are unknown.
void add_coarse_beliefs(const Filling& coarse, const Canvas& coarse_canvas, std::span<const float> shares,
                        Filling& fine) {
  parallel_rows(fine.beliefs.height(), 16, [&](int i) {
    const float share = shares[i];
    if (share == 0) return;
    const std::span beliefs(fine.beliefs.row(i), fine.beliefs.width());
    for (float& belief : beliefs) belief *= 1 - share;
    const auto [y, x] = fine.pixels[i];

    for (const auto& [dy, down] : {std::pair(0, 0.75F), std::pair(y % 2 * 2 - 1, 0.25F)}) {
      for (const auto& [dx, across] : {std::pair(0, 0.75F), std::pair(x % 2 * 2 - 1, 0.25F)}) {
        const int at = coarse.index_of({std::clamp(y / 2 + dy, 0, coarse_canvas.height() - 1),
                                        std::clamp(x / 2 + dx, 0, coarse_canvas.width() - 1)});
        for (std::size_t l = 0; l < beliefs.size(); ++l)
          beliefs[l] += share * down * across * coarse.beliefs.row(at)[l];
      }
    }
  });
}

}  // namespace

struct Filler::Level {
  Filling filling;
  std::vector<float> coarse_share;
};

Filler::Filler(const Job& job, const ShapeModel& model, const ShapeOptions& options, int classes)
    : job_(job),
      model_(model),
      options_(options.potentials),
      classes_(classes),
      votes_(options.method == ShapeMethod::votes),
      weight_(options_.weight.value_or(votes_ ? 0 : 4)),
      exemplars_(votes_ && !model.general ? &model.exemplars() : nullptr),
      dictionary_(weight_ > 0 ? &model.dictionary(options_.query_size) : nullptr) {}

Filler Filler::hasty() const {
  Filler copy = *this;
  copy.network_crops_ = 2;
  return copy;
}

Beliefs Filler::ask_model(const Hole& hole, Random random) const {
  const int labels = model_.masks.class_count();
  Beliefs beliefs(static_cast<int>(hole.pixels().size()), labels, 1, 1 / static_cast<float>(labels));
  if (exemplars_ != nullptr) {
    beliefs =
        combine_votes(collect_votes(model_.network, *exemplars_, model_.masks, hole), model_.vote_weights);
  } else if (votes_) {
    beliefs = model_.network.vote(hole, network_crops_);
  }
  if (dictionary_ == nullptr) return beliefs;
  return infer_with_potentials(model_.masks, *dictionary_, hole, beliefs, weight_, options_, random);
}

Beliefs Filler::ask_for_each_class(const Hole& hole, Random random) const {
  const Rect area = hole.box().grown(kContext).within(bounds_of(hole.canvas()));
  const Canvas around = part_of(hole.canvas(), area);
  std::set<std::uint8_t> near(around.elements().begin(), around.elements().end());
  near.erase(kUnknown);
  std::vector<Pixel> pixels;
  for (const auto [y, x] : hole.pixels()) pixels.push_back({y - area.top, x - area.left});

  Beliefs beliefs(static_cast<int>(pixels.size()), classes_);
  // Of one class or two, the first gets what the other leaves.
  const bool first_gets_rest = near.size() <= 2;
  for (const std::uint8_t label : near) {
    if (first_gets_rest && label == *near.begin()) continue;
    Canvas shape = around;
    for (std::uint8_t& value : shape.elements()) {
      if (value != kUnknown) value = value == label ? 1 : 0;
    }
    const Beliefs of_shape = ask_model(Hole(shape, pixels), random);
    for (int i = 0; i < beliefs.height(); ++i) beliefs(i, label) = std::max(of_shape(i, 1), 1e-12F);
  }
  for (int i = 0; i < beliefs.height(); ++i) {
    const std::span row(beliefs.row(i), classes_);
    const float sum = std::accumulate(row.begin(), row.end(), 0.0F);
    if (first_gets_rest) {
      row[*near.begin()] = std::max(1 - sum, 0.0F);
    } else {
      for (float& belief : row) belief /= sum;
    }
  }
  return beliefs;
}

Filler::Level Filler::fill_level(const Canvas& canvas, const Rect& wanted) const {
  Level level{{unknown_pixels(canvas), {}}, {}};
  Filling& filling = level.filling;
  filling.beliefs.assign(static_cast<int>(filling.pixels.size()), classes_, 1,
                         1 / static_cast<float>(classes_));
  level.coarse_share.resize(filling.pixels.size());
  const auto fill_piece = [&](const Hole& hole, Random random) {
    Beliefs beliefs;
    if (std::ranges::any_of(hole.pixels(), [&](Pixel pixel) { return hole.depth(pixel) < kDeep; }))
      beliefs = model_.general ? ask_for_each_class(hole, random) : ask_model(hole, random);
    for (int i = 0; const Pixel pixel : hole.pixels()) {
      const int at = filling.index_of(pixel);
      if (!beliefs.empty()) std::copy_n(beliefs.row(i++), classes_, filling.beliefs.row(at));
      level.coarse_share[at] = std::max(0.0F, (hole.depth(pixel) - kShallow) / (kDeep - kShallow));
    }
  };
  std::vector<Pixel> reordered = filling.pixels;
  std::erase_if(reordered, [&](Pixel pixel) { return !wanted.holds(pixel); });
  const auto pieces = cut_into_pieces(reordered);
  const int count = static_cast<int>(pieces.size());
  for (int first = 0, batch = 8 * thread_count(); first < count; first += batch) {
    job_.report("filling", first, count);
    parallel_for(std::min(batch, count - first), [&](int i) {
      fill_piece(Hole(canvas, pieces[first + i]), Random(job_.seed()).fork(first + i));
    });
  }
  return level;
}

/// Pixels too deep for any patch to reach take their beliefs from a canvas of half the size, and so on.
Filling Filler::fill(const Canvas& canvas, const Rect& wanted) const {
  Level level = fill_level(canvas, wanted);
  if (std::ranges::any_of(level.coarse_share, [](float share) { return share > 0; })) {
    const Canvas coarse_canvas = halved(canvas);
    const Rect coarse_wanted = {wanted.top / 2, wanted.left / 2, wanted.height / 2, wanted.width / 2};
    const Filling coarse = fill(coarse_canvas, coarse_wanted.grown(2));
    add_coarse_beliefs(coarse, coarse_canvas, level.coarse_share, level.filling);
    level.filling.levels += coarse.levels;
  }
  return std::move(level.filling);
}

}  // namespace mendfield::shape
