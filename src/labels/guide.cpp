#include "labels/guide.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/scratch.h"
#include "core/elements.h"
#include "core/random.h"

namespace mendfield::labels {
namespace {

constexpr int kMostGuideChannels = 4;
/// Statistics come from about this many pixels.
constexpr std::int64_t kSampledPixels = 8192;

using Direction = std::vector<double>;

struct Extent {
  float low = INFINITY;
  float high = -INFINITY;
};

std::vector<Extent> channel_extents(const gauss::Tiling& tiling, const ImageView& color) {
  const std::size_t channels = color.channels;
  std::vector<Extent> of_tiles(tiling.tiles().size() * channels);
  Scratch<float> scratch(tiling.plane_size());
  tiling.parallel([&](const gauss::Tile& tile) {
    float* plane = scratch.mine();
    for (int channel = 0; channel < color.channels; ++channel) {
      tiling.read(tile, color, channel, plane);
      Extent extent;
      for (int i = 0; i < tile.count; ++i) {
        if (!std::isfinite(plane[i])) refuse("color is {} at {}", plane[i], tiling.describe(tile, i));
        extent = {std::min(extent.low, plane[i]), std::max(extent.high, plane[i])};
      }
      of_tiles[tile.index * channels + channel] = extent;
    }
  });
  std::vector<Extent> extents(channels);
  for (std::size_t i = 0; i < of_tiles.size(); ++i) {
    Extent& extent = extents[i % channels];
    extent = {std::min(extent.low, of_tiles[i].low), std::max(extent.high, of_tiles[i].high)};
  }
  return extents;
}

/// Evenly spread pixels, a row each. An odd step keeps them from falling in a few columns.
Image<double> sample_pixels(const ImageView& image, int shift = 0) {
  const std::int64_t step = image.pixel_count() / kSampledPixels | 1;
  Image<double> samples(static_cast<int>(image.pixel_count() / step), image.channels);
  for (int i = 0; i < samples.height(); ++i) {
    const std::int64_t pixel = std::min(i * step + shift, image.pixel_count() - 1);
    const auto* first = static_cast<const std::byte*>(image.data) + pixel / image.width * image.row_stride +
                        pixel % image.width * image.pixel_stride;
    read_elements(first, image.type, image.channel_stride, image.channels, samples.row(i));
  }
  return samples;
}

/// By power iteration, each found direction being taken out of the samples.
std::vector<Direction> principal_directions(Image<double> samples) {
  const int channels = samples.width();
  const auto remove_along = [&](const Direction& direction, const auto& amount) {
    for (int i = 0; i < samples.height(); ++i) {
      const double along = amount(i);
      for (int c = 0; c < channels; ++c) samples(i, c) -= along * direction[c];
    }
  };
  Direction mean(channels);
  for (int i = 0; i < samples.height() * channels; ++i)
    mean[i % channels] += samples.elements()[i] / samples.height();
  remove_along(mean, [](int /*sample*/) { return 1.0; });

  std::vector<Direction> directions(kMostGuideChannels, Direction(channels));
  Random random(0);
  for (Direction& direction : directions) {
    const auto project = [&](int i) {
      return std::inner_product(direction.begin(), direction.end(), samples.row(i), 0.0);
    };
    std::ranges::generate(direction, [&] { return random.normal(); });
    for (int iteration = 0; iteration < 12; ++iteration) {
      Direction next(channels);
      for (int i = 0; i < samples.height(); ++i) {
        const double along = project(i);
        for (int c = 0; c < channels; ++c) next[c] += along * samples(i, c);
      }
      const double norm = std::sqrt(std::inner_product(next.begin(), next.end(), next.begin(), 0.0));
      if (norm == 0) break;
      for (int c = 0; c < channels; ++c) direction[c] = next[c] / norm;
    }
    remove_along(direction, project);
  }
  return directions;
}

/// Each channel less its lowest value and over `unit`, and then mixed by `directions`.
Image<float> project_guide(const ImageView& color, std::span<const Extent> extents, double unit,
                           std::span<const Direction> directions) {
  const int outputs = static_cast<int>(directions.size());
  Image<float> values(color.height, color.width, outputs);
  Scratch<double> scratch(color.width);
  parallel_rows(color.height, color.width, [&](int y) {
    double* row = scratch.mine();
    for (int channel = 0; channel < color.channels; ++channel) {
      read_row(color, y, channel, row);
      for (int k = 0; k < outputs; ++k) {
        const double factor = directions[k][channel] / unit;
        if (factor == 0) continue;
        for (int x = 0; x < color.width; ++x)
          values(y, x, k) += static_cast<float>(factor * (row[x] - extents[channel].low));
      }
    }
  });
  return values;
}

double quantile(std::vector<double> values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

/// The widest channel's, without its few most extreme values.
double robust_range(const Image<double>& samples) {
  constexpr double kTail = 0.002;
  double range = 0;
  std::vector<double> column(samples.height());
  for (int c = 0; c < samples.width(); ++c) {
    for (int i = 0; i < samples.height(); ++i) column[i] = samples(i, c);
    range = std::max(range, quantile(column, 1 - kTail) - quantile(column, kTail));
  }
  return range;
}

}  // namespace

Guide::Guide(Job& job, const Space& space, const ImageView& color) {
  constexpr int kMostChannels = 4096;
  space.tiling.require_array("color", color);
  require(color.channels <= kMostChannels, "color has {} channels, and the limit is {}", color.channels,
          kMostChannels);
  const auto extents = channel_extents(space.tiling, color);
  std::vector<Direction> directions;
  double widest = 0;
  for (int channel = 0; channel < color.channels; ++channel) {
    widest = std::max(widest, static_cast<double>(extents[channel].high) - extents[channel].low);
    if (extents[channel].low < extents[channel].high) directions.emplace_back(color.channels)[channel] = 1;
  }
  if (directions.empty()) {
    job.assume("The guide is the same everywhere, and is not used.");
    return;
  }
  if (directions.size() > kMostGuideChannels) {
    directions = principal_directions(sample_pixels(color));
    job.assume("The guide's {} channels were reduced to their {} principal ones.", color.channels,
               directions.size());
  }
  values = project_guide(color, extents, widest, directions);

  // The floor keeps a few wild pixels within the reach of single precision.
  const Image<double> samples = sample_pixels(values);
  const double range = robust_range(samples) > 0 ? std::max(robust_range(samples), 1e-2) : 1;
  for (float& value : values.elements()) value *= static_cast<float>(1 / range);

  // For Gaussian noise, the median absolute difference of two pixels is 0.954 standard deviations.
  const Image<double> neighbours = sample_pixels(values, 1);
  std::vector<double> differences(samples.elements().size());
  std::ranges::transform(samples.elements(), neighbours.elements(), differences.begin(),
                         [&](double here, double next) { return std::abs(here / range - next); });
  noise = quantile(differences, 0.5) / 0.954;
}

double Guide::width(double share) const { return std::hypot(share, 0.7 * noise); }

}  // namespace mendfield::labels
