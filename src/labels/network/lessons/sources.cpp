#include "labels/network/lessons/sources.h"

#include <cmath>
#include <numbers>

#include "labels/network/leads.h"

namespace mendfield::labels {
namespace {

/// A guide's values go a little past its range.
constexpr float kLevelsPerRange = 235;
constexpr std::size_t kMostSubjects = 32;

/// Calls `visit(pixel of the square, first of 2 x 2 in the source, their weights)`.
template <class Visit>
void for_samples(const Placing& placing, Offset size, const Visit& visit) {
  const auto mirrored = [](float place, int length) {
    const auto last = static_cast<float>(length - 1);
    return std::min(std::max(last - std::abs(last - std::abs(place)), 0.0F), last - 1e-3F - last * 1e-6F);
  };
  std::vector<float> rows(placing.side);
  std::vector<float> columns(placing.side);
  for (int y = 0, pixel = 0; y < placing.side; ++y) {
    for (int x = 0; x < placing.side; ++x) {
      const auto along = [&](int axis) {
        return placing.corner[axis] + static_cast<float>(y) * placing.down[axis] +
               static_cast<float>(x) * placing.right[axis];
      };
      rows[x] = mirrored(along(0), size.y);
      columns[x] = mirrored(along(1), size.x);
    }
    for (int x = 0; x < placing.side; ++x, ++pixel) {
      const Offset first{static_cast<int>(rows[x]), static_cast<int>(columns[x])};
      const float down = rows[x] - static_cast<float>(first.y);
      const float right = columns[x] - static_cast<float>(first.x);
      visit(pixel, first,
            std::array{(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right});
    }
  }
}

template <class T, class Value>
Plane sampled(const Image<T>& image, const Placing& placing, const Value& value_of) {
  Plane plane(placing.side, placing.side);
  for_samples(placing, size_of(image), [&, out = plane.row(0)](int pixel, Offset first, const auto& weights) {
    const T* upper = &image(first.y, first.x);
    const T* lower = upper + image.width();
    out[pixel] = weights[0] * value_of(upper[0]) + weights[1] * value_of(upper[1]) +
                 weights[2] * value_of(lower[0]) + weights[3] * value_of(lower[1]);
  });
  return plane;
}

std::uint8_t to_byte(float value) {
  return static_cast<std::uint8_t>(std::clamp(value + 0.5F, 0.0F, 255.0F));
}

}  // namespace

Placing Placing::round(Offset centre, float zoom, int side, Random& random) {
  constexpr float kQuarter = std::numbers::pi_v<float> / 2;
  const float angle =
      zoom == 1 ? kQuarter * static_cast<float>(random.below(4)) : random.uniform(0, 4 * kQuarter);
  const float mirror = random.chance(0.5F) ? 1 : -1;
  Placing placing{side, {static_cast<float>(centre.y), static_cast<float>(centre.x)}};
  placing.right = {mirror * std::sin(angle) / zoom, mirror * std::cos(angle) / zoom};
  placing.down = {std::cos(angle) / zoom, -std::sin(angle) / zoom};
  const int row = side / 2 + random.below(side / 3) - side / 6;
  const int column = side / 2 + random.below(side / 3) - side / 6;
  for (int axis = 0; axis < 2; ++axis) {
    placing.corner[axis] -=
        static_cast<float>(row) * placing.down[axis] + static_cast<float>(column) * placing.right[axis];
  }
  return placing;
}

Source::Source(const GuideReader& guide, const LabelMap& truth)
    : photo_(guide.view().height, guide.view().width, 4), regions_(photo_.height(), photo_.width()) {
  const auto [height, width] = size();
  const Colors colors = colors_of(guide.read(GridBox::whole({height, width})), size());
  for (int y = 0; y < height; ++y) {
    truth.read(y, 0, std::span(regions_.row(y), width));
    for (int x = 0; x < width; ++x) {
      for (int c = 0; c < 3; ++c) photo_(y, x, c) = to_byte(kLevelsPerRange * colors[c](y, x));
    }
  }
  subjects_.resize(truth.classes().size());
  for (int y = 1; y < height; ++y) {
    for (int x = 1 + y % 2; x < width; x += 2) {
      const std::int16_t own = regions_(y, x);
      const std::int16_t other = regions_(y, x - 1) != own ? regions_(y, x - 1) : regions_(y - 1, x);
      if (own == other || own < 0 || other < 0) continue;
      for (const std::int16_t place : {own, other}) {
        subjects_[place].place = place;
        subjects_[place].border.push_back({y, x});
      }
    }
  }
  std::erase_if(subjects_, [](const Subject& subject) { return subject.border.empty(); });
  std::ranges::stable_sort(subjects_, std::greater(), [](const Subject& one) { return one.border.size(); });
  subjects_.resize(std::min(subjects_.size(), kMostSubjects));
}

Source::Source(const Input& input, const LabelMap& truth) : Source(input.guide(), truth) {
  has_scores_ = true;
  const LabelProblem problem = input.read(GridBox::whole(input.grid()));
  const Leads leads(problem.probabilities);
  for (Subject& subject : subjects_) {
    const auto label =
        std::ranges::find(problem.classes, truth.classes()[subject.place]) - problem.classes.begin();
    if (label == problem.labels() || label == ground_of(problem.shares)) continue;
    const Plane lead = leads.of(static_cast<int>(label), {{}, size()}, leads.range(static_cast<int>(label)));
    subject.given.assign(lead.height(), lead.width());
    std::ranges::transform(lead.elements(), subject.given.row(0),
                           [](float v) { return to_byte(127.5F * (v + 1)); });
    // The network runs only near a given border, so that is where it learns.
    subject.border.clear();
    for (int y = 1; y < lead.height(); ++y) {
      for (int x = 1 + y % 2; x < lead.width(); x += 2) {
        const bool inside = lead(y, x) > 0;
        if (regions_(y, x) >= 0 && (inside != (lead(y, x - 1) > 0) || inside != (lead(y - 1, x) > 0)))
          subject.border.push_back({y, x});
      }
    }
  }
  std::erase_if(subjects_,
                [](const Subject& subject) { return subject.given.empty() || subject.border.empty(); });
}

const Subject& Source::draw_subject(Random& random) const {
  const auto weight = [](const Subject& subject) {
    return std::sqrt(static_cast<float>(subject.border.size()));
  };
  float left = 0;
  for (const Subject& subject : subjects_) left += weight(subject);
  left *= random.uniform();
  for (const Subject& subject : subjects_) {
    left -= weight(subject);
    if (left <= 0) return subject;
  }
  return subjects_.front();
}

Colors Source::colors(const Placing& placing) const {
  Colors colors;
  for (Plane& plane : colors) plane.assign(placing.side, placing.side);
  const std::array out = {colors[0].row(0), colors[1].row(0), colors[2].row(0)};
  for_samples(placing, size(), [&](int pixel, Offset first, const auto& weights) {
    // Each of the three bytes gets 21 bits of one sum.
    const auto spread = [](const std::uint8_t* bytes) {
      return bytes[0] | std::uint64_t{bytes[1]} << 21U | std::uint64_t{bytes[2]} << 42U;
    };
    constexpr float kOne = 4096;
    std::uint64_t sums = 0;
    for (int k = 0; k < 4; ++k)
      sums +=
          spread(&photo_(first.y + k / 2, first.x + k % 2)) * static_cast<std::uint32_t>(kOne * weights[k]);
    for (unsigned c = 0; c < 3; ++c)
      out[c][pixel] =
          static_cast<float>(static_cast<int>(sums >> (21 * c) & 0x1FFFFFU)) * (1 / kOne / kLevelsPerRange);
  });
  return colors;
}

Plane Source::cover(const Placing& placing, std::span<const std::int16_t> places) const {
  std::vector<float> shares(std::ranges::max(places) + 3);
  for (const int place : places) shares[place + 1] = 1;
  const int last = static_cast<int>(shares.size()) - 1;
  return sampled(regions_, placing, [&](int place) { return shares[std::min(place + 1, last)]; });
}

Plane Source::given(const Placing& placing, const Subject& subject) {
  return sampled(subject.given, placing,
                 [](std::uint8_t level) { return static_cast<float>(level) * (1 / 127.5F) - 1; });
}

void SourcePool::add(const Source& source, double weight) {
  weights_so_far_.push_back(this->weight() + weight);
  sources_.push_back(&source);
}

const Source& SourcePool::draw(Random& random) const {
  return *sources_[std::ranges::lower_bound(weights_so_far_, weight() * random.uniform()) -
                   weights_so_far_.begin()];
}

}  // namespace mendfield::labels
