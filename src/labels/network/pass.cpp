#include "labels/network/pass.h"

#include <cmath>
#include <cstring>
#include <numbers>
#include <vector>

#include "compute/vectorise.h"

namespace mendfield::labels {
namespace {

constexpr int kBlock = PaddedPlane::kBlock;
constexpr float kLogitScale = 4;

/// A kernel is sampled on a spiral, which turns by the golden angle from one neighbour to the next.
std::vector<Offset> spiral(int count, double inner, double outer) {
  const double turn = std::numbers::pi * (3 - std::sqrt(5.0));
  std::vector<Offset> steps;
  for (int i = 0; i < count; ++i) {
    const double radius = inner + (outer - inner) * i / (count - 1);
    steps.push_back({static_cast<int>(std::lround(radius * std::sin(turn * i))),
                     static_cast<int>(std::lround(radius * std::cos(turn * i)))});
  }
  return steps;
}

const std::vector<Offset>& neighbours_in(int kernel) {
  static const std::array kKernels = {spiral(14, 2, 6), spiral(20, 5, 14),
                                      spiral(26, 10, PaddedPlane::kPadding)};
  return kKernels[kernel];
}

/// Close to tanh(logit / 2).
float belief_of(float logit) { return logit / std::sqrt(logit * logit + 3); }

PaddedPlane votes_of(Plane belief) {
  return {mapped(std::move(belief), [](float value) { return value * value * value; }),
          PaddedPlane::Outside::zero};
}

/// The logarithm of the pixels in which `earlier` clearly contradicts `given`, for each pixel of the given
/// border. A mask errs about as much all round, so where the photo shows its border tells how far to trust
/// it where the photo shows nothing.
float how_overruled(const Plane& given, const Plane& earlier) {
  constexpr float kClearLogit = 1.5F;
  if (earlier.empty()) return 0;
  double overruled = 0;
  double border = 8;
  for (int y = 1; y < given.height(); ++y) {
    const float* row = given.row(y);
    const float* above = given.row(y - 1);
    const float* logits = earlier.row(y);
    int against = 0;
    int steps = 0;
    for (int x = 1; x < given.width(); ++x) {
      against += static_cast<int>((row[x] > 0 ? -logits[x] : logits[x]) > kClearLogit);
      steps += static_cast<int>((row[x] > 0) != (row[x - 1] > 0)) +
               static_cast<int>((row[x] > 0) != (above[x] > 0));
    }
    overruled += against;
    border += steps;
  }
  return static_cast<float>(0.4 * std::log(std::min(overruled / border, 8.0) + 0.01) + 0.8);
}

int first_output(Head head) { return head == Head::label ? 0 : kOutputsPerHead; }

}  // namespace

Colors halved(const Colors& colors) { return {halved(colors[0]), halved(colors[1]), halved(colors[2])}; }

PassPhoto::PassPhoto(const Colors& colors) {
  for (int c = 0; c < 3; ++c) channels[c] = {colors[c], PaddedPlane::Outside::nearest};
}

PassInput::PassInput(const PassPhoto& photo, Offset corner, const Plane& given, const Plane& earlier)
    : photo_(photo),
      corner_(corner),
      given_(given),
      earlier_(earlier),
      overruled_(how_overruled(given, earlier)) {
  Plane belief = earlier.empty() ? given : mapped(earlier, [](float logit) { return belief_of(logit); });
  const Plane half = halved(belief);
  votes_[1] = votes_of(doubled(smoothed(half, 0), size_of(given)));
  votes_[2] = votes_of(doubled(smoothed(half, 2), size_of(given)));
  votes_[0] = votes_of(std::move(belief));
}

/// The kernel falls with the fourth power of the distance d between colours, so the fourth root of a side's
/// sum is about 1 / d to its most alike voter. A colour between the two sides' then gets 2 opacity - 1.
inline void PassInput::send_message(int kernel, Offset pixel, Block& message) const {
  constexpr float kNoise = 0.015F;
  constexpr float kLeastSum = 0.5F;
  std::array<const float*, 3> own{};
  for (int c = 0; c < 3; ++c) own[c] = photo_.channels[c].at(corner_ + pixel);
  const float* own_votes = votes_[kernel].at(pixel);
  const std::ptrdiff_t color_pitch = photo_.channels[0].pitch();
  const std::ptrdiff_t vote_pitch = votes_[kernel].pitch();
  Block inside{};
  Block outside{};
  for (const Offset step : neighbours_in(kernel)) {
    const std::ptrdiff_t away = step.y * color_pitch + step.x;
    const float* reds = own[0] + away;
    const float* greens = own[1] + away;
    const float* blues = own[2] + away;
    const float* votes = own_votes + (step.y * vote_pitch + step.x);
    MENDFIELD_INDEPENDENT
#pragma GCC unroll 1
    for (int i = 0; i < kBlock; ++i) {
      const float red = reds[i] - own[0][i];
      const float green = greens[i] - own[1][i];
      const float blue = blues[i] - own[2][i];
      const float square = red * red + green * green + blue * blue + kNoise * kNoise;
      const float vote = votes[i] / (square * square);
      inside[i] += std::abs(vote) + vote;
      outside[i] += std::abs(vote) - vote;
    }
  }
#pragma GCC unroll 1
  for (int i = 0; i < kBlock; ++i) {
    const float ratio = std::sqrt(std::sqrt((inside[i] + kLeastSum) / (outside[i] + kLeastSum)));
    message[i] = 1.5F * (ratio - 1) / (ratio + 1);
  }
}

inline void PassInput::describe_colors(Offset pixel, Features& features) const {
  Block contrast{};
  Block edge{};
  for (int c = 0; c < 3; ++c) {
    const float* own = photo_.channels[c].at(corner_ + pixel);
    const std::ptrdiff_t down = photo_.channels[c].pitch();
    MENDFIELD_INDEPENDENT
    for (int i = 0; i < kBlock; ++i) {
      const float step = own[i] - (own[i - 2] + own[i + 2] + own[i - 2 * down] + own[i + 2 * down]) / 4;
      const float along = own[i + 1] - own[i - 1];
      const float across = own[i + down] - own[i - down];
      features[kColor + c][i] = 3 * (own[i] - 0.45F);
      features[kContrast + c][i] = step;
      contrast[i] += step * step;
      edge[i] += along * along + across * across;
    }
  }
  // Both are compressed, so that faint edges count nearly as much as strong ones.
  for (int i = 0; i < kBlock; ++i) {
    const float gain = 2.5F / (std::sqrt(contrast[i]) + 0.06F);
    for (int c = 0; c < 3; ++c) features[kContrast + c][i] *= gain;
    features[kEdge][i] = 3 * std::sqrt(edge[i]) / (std::sqrt(edge[i]) + 0.2F) - 1;
  }
}

inline void PassInput::describe_label(Offset pixel, int count, Features& features) const {
  std::copy_n(&given_(pixel.y, pixel.x), count, features[kGiven].begin());
  if (earlier_.empty()) {
    features[kBelief] = features[kGiven];
    return;
  }
  const float* logits = &earlier_(pixel.y, pixel.x);
  for (int i = 0; i < count; ++i) {
    features[kBelief][i] = belief_of(logits[i]);
    features[kEarlierLogit][i] = 1.5F * belief_of(logits[i] / 4);
  }
}

void PassInput::write(const nn::PixelTile& tile, const PlaneView& planes, Offset origin) const {
  with_wide_vectors([&] {
    Features features{};
    features[kInImage].fill(0.5F);
    features[kOverruled].fill(overruled_);
    for (int y = tile.begin.y; y < tile.end.y; ++y) {
      for (int x = tile.begin.x; x < tile.end.x; x += kBlock) {
        const int count = std::min(kBlock, tile.end.x - x);
        describe_colors({y, x}, features);
        describe_label({y, x}, count, features);
        for (int kernel = 0; kernel < 3; ++kernel)
          send_message(kernel, {y, x}, features[kNearMessage + kernel]);
        for (int k = 0; k < kPassFeatures; ++k) {
          float* out = planes.host_row(k, tile.image, y - origin.y) + (x - origin.x);
          count == kBlock ? std::memcpy(out, features[k].data(), sizeof(Block))
                          : std::memcpy(out, features[k].data(), count * sizeof(float));
        }
      }
    }
  });
}

void read_logits(Head head, const PlaneView& input, const PlaneView& output, const PassRow& row,
                 float* logits) {
  const auto [image, first, count] = row;
  const float* features = input.host_row(0, image, first.y) + first.x;
  const float* cells = output.host_row(first_output(head), image, first.y / 2) + first.x / 2;
  for (int x = 0; x < count; ++x) {
    const float* cell = cells + x / 2;
    float sum = features[kBelief * input.channel_stride + x] +
                cell[(first.y % 2 * 2 + x % 2) * output.channel_stride];
    for (int k = 0; k < kWeighedFeatures; ++k)
      sum += cell[(4 + k) * output.channel_stride] * features[k * input.channel_stride + x];
    logits[x] = kLogitScale * sum;
  }
}

void add_output_gradient(Head head, const PlaneView& input, const float* by_logits, const PassRow& row,
                         const PlaneView& by_output) {
  const auto [image, first, count] = row;
  const float* features = input.host_row(0, image, first.y) + first.x;
  float* cells = by_output.host_row(first_output(head), image, first.y / 2) + first.x / 2;
  for (int x = 0; x < count; ++x) {
    float* cell = cells + x / 2;
    const float by_sum = kLogitScale * by_logits[x];
    cell[(first.y % 2 * 2 + x % 2) * by_output.channel_stride] += by_sum;
    for (int k = 0; k < kWeighedFeatures; ++k)
      cell[(4 + k) * by_output.channel_stride] += by_sum * features[k * input.channel_stride + x];
  }
}

}  // namespace mendfield::labels
