// A pixel on a rim shows I = a F + (1 - a) B. The object's colour F and the background's B are first guessed
// from the pixels nearby that show only one of them, and then changed as little as makes the equation hold.
#include <cmath>

#include "compute/parallel.h"
#include "labels/network/planes.h"
#include "labels/scores.h"

namespace mendfield {
namespace labels {
namespace {

/// The weighted mean of the nearest pixels that have weight. `sums` is the values times their weights.
Plane spread(Plane sums, const Plane& weights) {
  // What the next wider mean counts for.
  constexpr float kPrior = 0.02F;
  const bool last = sums.height() == 1 && sums.width() == 1;
  if (last) return {1, 1, 1, weights(0, 0) > 0 ? sums(0, 0) / weights(0, 0) : 0};
  const Plane wider = doubled(spread(halved(sums), halved(weights)), size_of(sums));
  for (std::size_t i = 0; i < wider.elements().size(); ++i)
    sums.elements()[i] =
        (sums.elements()[i] + kPrior * wider.elements()[i]) / (weights.elements()[i] + kPrior);
  return sums;
}

Plane color_where_pure(Plane colors, Plane shares) {
  shares = mapped(std::move(shares),
                  [](float share) { return share > 0.5F ? std::pow(2 * share - 1, 12.0F) : 0; });
  std::ranges::transform(colors.elements(), shares.elements(), colors.row(0), std::multiplies());
  return spread(std::move(colors), shares);
}

/// As shares of white.
Plane read_shares(const ImageView& image, int channel, float unit) {
  return mapped(read_channel<float>(image, channel),
                [=](float value) { return std::isnan(value) ? 0 : unit * value; });
}

float unit_of(const ImageView& image) {
  const float top = largest_value(image);
  return is_floating(image.type) && top > 2 ? 1.0F / UINT8_MAX : probability_unit(image.type, top);
}

std::uint8_t level_of(float share) {
  return static_cast<std::uint8_t>(std::lround(UINT8_MAX * std::clamp(share, 0.0F, 1.0F)));
}

}  // namespace
}  // namespace labels

Image<std::uint8_t> cut_out(const ImageView& color, const ImageView& alpha, const RunOptions& run) {
  using labels::Plane;
  labels::require_label_array("color", color);
  labels::require_label_array("alpha", alpha);
  require(color.channels == 1 || color.channels == 3 || color.channels == 4,
          "color has {} channels, and must be grey, RGB or RGBA", color.channels);
  require(alpha.height == color.height && alpha.width == color.width && alpha.channels == 1,
          "alpha is {}x{}x{}, and must be one channel of the photo's {}x{} pixels", alpha.width, alpha.height,
          alpha.channels, color.width, color.height);
  Image<std::uint8_t> picture(color.height, color.width, 4);
  Summary unused;
  Job::run(run, unused, [&](Job& /*job*/) {
    const Plane cover =
        labels::read_shares(alpha, 0, labels::probability_unit(alpha.type, labels::largest_value(alpha)));
    const auto [least, most] = std::ranges::minmax(cover.elements());
    require(least >= 0 && most <= 1.001F, "alpha runs from {} to {}, and must be within 0 and 1", least,
            most);
    const float unit = labels::unit_of(color);
    for (int channel = 0; channel < 3; ++channel) {
      const Plane seen = labels::read_shares(color, color.channels == 1 ? 0 : channel, unit);
      const Plane front = labels::color_where_pure(seen, cover);
      const Plane back =
          labels::color_where_pure(seen, labels::mapped(cover, [](float share) { return 1 - share; }));
      parallel_rows(color.height, color.width, [&](int y) {
        for (int x = 0; x < color.width; ++x) {
          const float a = cover(y, x);
          if (labels::level_of(a) == 0) continue;
          const float misfit = seen(y, x) - a * front(y, x) - (1 - a) * back(y, x);
          picture(y, x, channel) = labels::level_of(front(y, x) + misfit * a / (a * a + (1 - a) * (1 - a)));
        }
      });
    }
    const Plane own = color.channels == 4 ? labels::read_shares(color, 3, unit) : Plane();
    for (std::size_t i = 0; i < cover.elements().size(); ++i)
      picture.elements()[4 * i + 3] =
          labels::level_of(cover.elements()[i] * (own.empty() ? 1 : own.elements()[i]));
  });
  return picture;
}

}  // namespace mendfield
