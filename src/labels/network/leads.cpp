#include "labels/network/leads.h"

#include <limits>

#include "compute/parallel.h"
#include "compute/vectorise.h"

namespace mendfield::labels {
namespace {

float lead_of(float own, const float* best_two) {
  const float rival = own == best_two[0] ? best_two[1] : best_two[0];
  return (own - rival) / (own + rival + std::numeric_limits<float>::min());
}

}  // namespace

Colors colors_of(const Guide& guide, Offset size) {
  const std::ptrdiff_t channels = guide.values.channels();
  Colors colors;
  parallel_for(3, [&](int c) {
    colors[c].assign(size.y, size.x);
    if (guide.values.empty() || (channels == 2 && c == 2)) return;
    const float* values = guide.values.row(0) + (channels == 1 ? 0 : c);
    for (float& value : colors[c].elements()) value = *std::exchange(values, values + channels);
  });
  return colors;
}

int ground_of(std::span<const float> shares) {
  return static_cast<int>(std::ranges::max_element(shares) - shares.begin());
}

Leads::Leads(const Image<float>& probabilities)
    : probabilities_(probabilities),
      best_two_(probabilities.height(), probabilities.width(), 2),
      bounds_(probabilities.channels()),
      ranges_(probabilities.channels()) {
  struct InRow {
    int first = 0;
    int end = 0;
    LeadRange range;
  };
  const int labels = probabilities.channels();
  const int width = probabilities.width();
  Image<InRow> rows(probabilities.height(), labels);
  parallel_rows(rows.height(), width, [&](int y) {
    for (int x = 0; x < width; ++x) {
      const float* shares = &probabilities(y, x);
      float best = 0;
      float next = 0;
      for (int l = 0; l < labels; ++l) {
        next = greater(next, lesser(best, shares[l]));
        best = greater(best, shares[l]);
      }
      best_two_(y, x, 0) = best;
      best_two_(y, x, 1) = next;
    }
    for (int l = 0; l < labels; ++l) {
      InRow row;
      for (int x = 0; x < width; ++x) {
        const float lead = lead_of(probabilities(y, x, l), &best_two_(y, x));
        row.range = {lesser(row.range.least, lead), greater(row.range.most, lead)};
        if (lead <= 0) continue;
        if (row.end == 0) row.first = x;
        row.end = x + 1;
      }
      rows(y, l) = row;
    }
  });
  for (int y = 0; y < rows.height(); ++y) {
    for (int l = 0; l < labels; ++l) {
      const auto [first, end, range] = rows(y, l);
      bounds_[l] = bounds_[l].joined({{y, first}, {y + 1, end}});
      ranges_[l] = {lesser(ranges_[l].least, range.least), greater(ranges_[l].most, range.most)};
    }
  }
}

Plane Leads::of(int label, const nn::PixelTile& box, const LeadRange& range) const {
  // A label that barely wins, where others win clearly, stays doubtful.
  const float least_extent = std::max({range.most, -range.least, 1e-6F}) / 2;
  const float ahead = 1 / std::max(range.most, least_extent);
  const float behind = 1 / std::max(-range.least, least_extent);
  Plane leads(box.size().y, box.size().x);
  parallel_rows(leads.height(), leads.width(), [&](int y) {
    const float* shares = &probabilities_(box.begin.y + y, box.begin.x, label);
    const float* best_two = &best_two_(box.begin.y + y, box.begin.x);
    for (float& value : std::span(leads.row(y), leads.width())) {
      const float lead = lead_of(*shares, best_two);
      value = clamped(lead * (lead > 0 ? ahead : behind), -1, 1);
      shares += probabilities_.channels();
      best_two += 2;
    }
  });
  return leads;
}

}  // namespace mendfield::labels
