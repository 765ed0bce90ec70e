#include "labels/guide.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "compute/scratch.h"
#include "core/elements.h"
#include "core/random.h"

namespace mendfield::labels {
namespace {

constexpr int kMostGuideChannels = 4;
/// Statistics come from about this many pixels.
constexpr std::int64_t kSampledPixels = 8192;

using Direction = std::vector<double>;

std::vector<Extent> channel_extents(const PointGrid& grid, const ImageView& color) {
  Image<Extent> of_rows(color.height, color.channels);
  Scratch<float> scratch(color.width);
  parallel_rows(color.height, color.width, [&](int y) {
    float* row = scratch.mine();
    for (int channel = 0; channel < color.channels; ++channel) {
      read_row(color, y, channel, row);
      // With these arguments first, min and max pass over NaN.
      float low = INFINITY;
      float high = -INFINITY;
      for (int x = 0; x < color.width; ++x) {
        if (std::isinf(row[x])) refuse("color is {} at {}", row[x], describe_pixel(grid, y, x));
        low = std::min(low, row[x]);
        high = std::max(high, row[x]);
      }
      of_rows(y, channel) = {low, high};
    }
  });
  std::vector<Extent> extents(of_rows.row(0), of_rows.row(0) + color.channels);
  for (std::size_t i = 0; i < of_rows.elements().size(); ++i) {
    Extent& extent = extents[i % extents.size()];
    const Extent& other = of_rows.elements()[i];
    extent = {std::min(extent.low, other.low), std::max(extent.high, other.high)};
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

/// Pixels of the guide, and the next pixel of each.
struct Samples {
  [[nodiscard]] int count() const { return here.height(); }

  Image<double> here;
  Image<double> next;
};

void keep_samples(std::span<const int> kept, Samples& samples) {
  for (Image<double>* pixels : {&samples.here, &samples.next}) {
    Image<double> fewer(static_cast<int>(kept.size()), pixels->width());
    for (int i = 0; i < fewer.height(); ++i) std::copy_n(pixels->row(kept[i]), fewer.width(), fewer.row(i));
    *pixels = std::move(fewer);
  }
}

/// NaN is padding too, as outside a scan's mask. If there is any, this drops its samples and says so.
bool drop_nan(std::vector<Extent>& extents, Samples& samples) {
  const auto is_nan = [](double value) { return std::isnan(value); };
  const int channels = samples.here.width();
  for (int c = 0; c < channels; ++c) {
    if (extents[c].low <= extents[c].high) continue;
    extents[c] = {};  // The whole channel is NaN.
    for (int i = 0; i < samples.count(); ++i) samples.here(i, c) = samples.next(i, c) = 0;
  }
  std::vector<int> kept;
  for (int i = 0; i < samples.count(); ++i) {
    if (std::none_of(samples.here.row(i), samples.here.row(i + 1), is_nan) &&
        std::none_of(samples.next.row(i), samples.next.row(i + 1), is_nan))
      kept.push_back(i);
  }
  if (std::ssize(kept) == samples.count()) return false;
  if (kept.empty()) {
    samples = {{1, channels}, {1, channels}};
  } else {
    keep_samples(kept, samples);
  }
  return true;
}

/// Padding is one value at an end of the range, far from all others, such as -3024 round a CT scan's circle.
/// If the `end` of the extents is padding, this drops its samples, moves that end near the rest, and says so.
bool drop_padding(double Extent::*end, std::vector<Extent>& extents, Samples& samples) {
  const int channels = samples.here.width();
  const auto at_end = [&](const double* pixel) {
    return std::ranges::equal(std::span(pixel, channels), extents, [&](double value, const Extent& extent) {
      return static_cast<float>(value) == extent.*end;
    });
  };
  std::vector<int> kept;
  for (int i = 0; i < samples.count(); ++i) {
    if (!at_end(samples.here.row(i)) && !at_end(samples.next.row(i))) kept.push_back(i);
  }
  if (kept.empty() || std::ssize(kept) == samples.count()) return false;

  constexpr std::size_t kLevelsOfAScan = 16;
  std::vector<Extent> rest(channels, {INFINITY, -INFINITY});
  std::set<double> levels;
  double range = 0;
  double gap = 0;
  for (int c = 0; c < channels; ++c) {
    for (const int i : kept) {
      const double value = samples.here(i, c);
      rest[c] = {std::min(rest[c].low, value), std::max(rest[c].high, value)};
      if (levels.size() < kLevelsOfAScan) levels.insert(value);
    }
    range = std::max(range, rest[c].high - rest[c].low);
    gap = std::max(gap, std::abs(rest[c].*end - extents[c].*end));
  }
  // The few flat colours of a drawing are all far apart.
  if (range == 0 || gap < (levels.size() < kLevelsOfAScan ? 4 : 0.5) * range) return false;

  for (int c = 0; c < channels; ++c) {
    extents[c].*end = std::clamp(extents[c].*end, rest[c].low - 2 * range, rest[c].high + 2 * range);
  }
  keep_samples(kept, samples);
  return true;
}

Image<double> projected(const Image<double>& samples, std::span<const Direction> directions) {
  Image<double> values(samples.height(), static_cast<int>(directions.size()));
  for (int i = 0; i < values.height(); ++i) {
    for (int k = 0; k < values.width(); ++k) {
      values(i, k) = std::inner_product(directions[k].begin(), directions[k].end(), samples.row(i), 0.0);
    }
  }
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

GuideReader::GuideReader(Job& job, const ImageView& color, int slices) : view_(color) {
  constexpr int kMostChannels = 4096;
  if (!color.given()) return;
  require_label_array("color", color);
  require(color.channels <= kMostChannels, "color has {} channels, and the limit is {}", color.channels,
          kMostChannels);
  require(slices >= 1 && color.height % slices == 0, "color's {} rows cannot be {} slices", color.height,
          slices);
  grid_ = {color.height / slices, color.width, slices};
  extents_ = channel_extents(grid_, color);
  Samples samples = {sample_pixels(color), sample_pixels(color, 1)};
  if (drop_nan(extents_, samples)) job.assume("The guide's NaN is padding.");
  for (const auto end : {&Extent::low, &Extent::high}) {
    const double value = extents_[0].*end;
    if (drop_padding(end, extents_, samples)) job.assume("The guide's value {:g} is padding.", value);
  }

  double widest = 0;
  for (int channel = 0; channel < color.channels; ++channel) {
    const double extent = extents_[channel].high - extents_[channel].low;
    widest = std::max(widest, extent);
    if (extent > 0) directions_.emplace_back(color.channels)[channel] = 1;
  }
  if (directions_.empty()) {
    job.assume("The guide is the same everywhere, and is not used.");
    return;
  }
  if (directions_.size() > kMostGuideChannels) {
    directions_ = principal_directions(samples.here);
    job.assume("The guide's {} channels were reduced to their {} principal ones.", color.channels,
               directions_.size());
  }

  // The floor keeps a few wild pixels within the reach of single precision.
  const Image<double> here = projected(samples.here, directions_);
  const double robust = robust_range(here);
  const double range = robust > 0 ? std::max(robust, 1e-2 * widest) : widest;

  // For Gaussian noise, the median absolute difference of two pixels is 0.954 standard deviations.
  std::vector<double> differences(here.elements().size());
  std::ranges::transform(here.elements(), projected(samples.next, directions_).elements(),
                         differences.begin(), [](double one, double other) { return std::abs(one - other); });
  noise_ = quantile(differences, 0.5) / 0.954 / range;
  for (Direction& direction : directions_) {
    for (double& factor : direction) factor /= range;
  }
}

GuideReader GuideReader::part(const GridBox& box) const {
  GuideReader reader = *this;
  reader.view_ = part_of(view_, box.first[1], box.first[2], box.rows(), box.width());
  reader.grid_ = box.grid();
  return reader;
}

Guide GuideReader::read(const GridBox& box) const {
  if (directions_.empty()) return {};
  const int outputs = static_cast<int>(directions_.size());
  Guide guide = {Image<float>(box.rows(), box.width(), outputs), noise_};
  Scratch<double> scratch(box.width());
  parallel_rows(box.rows(), box.width(), [&](int y) {
    const ImageView given = part_of(view_, box.row_in(grid_, y), box.first[2], 1, box.width());
    const std::span row(scratch.mine(), box.width());
    for (int channel = 0; channel < view_.channels; ++channel) {
      read_row(given, 0, channel, row.data());
      const auto [low, high] = extents_[channel];
      const double padding = (low - high) / 2;  // Unlike every value that counts.
      for (double& value : row)
        value = std::isnan(value) ? padding : std::min(std::max(value, low), high) - low;
      for (int k = 0; k < outputs; ++k) {
        const double factor = directions_[k][channel];
        if (factor == 0) continue;
        float* out = guide.values.row(y) + k;
        for (std::size_t x = 0; x < row.size(); ++x) out[x * outputs] += static_cast<float>(factor * row[x]);
      }
    }
  });
  return guide;
}

double Guide::width(double share) const { return std::hypot(share, 0.7 * noise); }

}  // namespace mendfield::labels
