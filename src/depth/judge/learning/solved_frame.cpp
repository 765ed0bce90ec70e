#include "depth/judge/learning/solved_frame.h"

#include <algorithm>
#include <cmath>

#include "depth/bare_completer.h"
#include "depth/judge/cell_grid.h"

namespace mendfield::depth::judging {
namespace {

constexpr float kStepsPerFeature = 30;
constexpr float kWrongBeyond = 0.1F;

DepthOptions draw_options(const SensedFrame& frame, Random& random) {
  constexpr int kLargestForExperts = 100;  // They take a hundred times as long.
  const float choice = random.uniform();
  constexpr int kSmallestForExperts = 8;
  const bool by_experts = frame.given.height() >= kSmallestForExperts &&
                          frame.truth.height() <= kLargestForExperts && random.chance(0.12F);
  DepthOptions options{.kind = frame.kind, .run = {.threads = 1}, .repair = frame.repair};
  if (by_experts || choice < 0.36F)
    options.model = load_model(by_experts ? "joint" : choice < 0.3F ? "pyramid" : "gated");
  if (by_experts && (frame.truth.height() > kLargestForExperts / 2 || random.chance(0.8F)))
    options.method = Method::fast;
  options.prior_kind = frame.kind;
  if (frame.noise > 0) options.noise = frame.noise;
  if (random.chance(0.1F)) options.edges = Edges::soft;
  return options;
}

/// Where measurements are few, an even draw would miss the pixels beside them.
void add_neighbours(const SensedFrame& frame, Random& random, std::vector<Offset>& drawn) {
  constexpr std::size_t kFew = 700;
  constexpr int kTries = 128;
  const Pixels<const float> given = pixels_of(frame.given);
  std::vector<Offset> measured;
  for (int y = 0; y < given.size.y && measured.size() <= kFew; ++y) {
    for (int x = 0; x < given.size.x; ++x) {
      if (!std::isnan(given(y, x))) measured.push_back({y, x});
    }
  }
  for (int i = 0; i < kTries && measured.size() <= kFew; ++i) {
    const auto reach = static_cast<int>(random.log_uniform(2, 30));
    const Offset step{random.below(2 * reach + 1) - reach, random.below(2 * reach + 1) - reach};
    const Offset p = measured[random.below(static_cast<int>(measured.size()))] + step;
    if (given.contains(p) && std::isnan(given(p)) && !std::isnan(frame.truth(p.y, p.x))) drawn.push_back(p);
  }
}

/// Mostly pixels that had no measurement, because only they can be left unknown.
std::vector<Offset> draw_pixels(const SensedFrame& frame, const Image<float>& stddev, Random& random) {
  constexpr std::size_t kMostPixels = 1024;
  const int size = frame.truth.height();
  const int given_size = frame.given.height();
  std::vector<int> under(size);
  for (int i = 0; i < size; ++i) under[i] = (2 * i + 1) * given_size / (2 * size);
  std::vector<Offset> missing;
  std::vector<Offset> measured;
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) {
      if (std::isnan(frame.truth(y, x)) || !(stddev(y, x) > 0)) continue;
      (std::isnan(frame.given(under[y], under[x])) ? missing : measured).push_back({y, x});
    }
  }
  std::vector<Offset> drawn;
  const auto draw = [&](const std::vector<Offset>& from, std::size_t count) {
    count = std::min(count, from.size());
    // One from each of `count` even runs, which spreads them over the frame.
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t first = i * from.size() / count;
      drawn.push_back(from[first + random.below(static_cast<int>((i + 1) * from.size() / count - first))]);
    }
  };
  draw(missing, kMostPixels);
  if (given_size == size && !missing.empty()) add_neighbours(frame, random, drawn);
  const bool is_exact = given_size == size && frame.noise == 0;
  draw(measured, !is_exact ? kMostPixels : missing.size() < measured.size() ? kMostPixels / 8 : 16);
  return drawn;
}

/// `value(y, x)` of the cells, interpolated at a pixel.
template <class Value>
float interpolate(const Between& rows, const Between& columns, const Value& value) {
  return rows.mix(columns.mix(value(rows.first, columns.first), value(rows.first, columns.second)),
                  columns.mix(value(rows.second, columns.first), value(rows.second, columns.second)));
}

/// Returns the loss of one outcome, and sets its gradient by the coefficients.
float score_outcome(const Outcome& outcome, const Emphasis& emphasis, const float* coefficients,
                    float* gradient) {
  constexpr float kLogOfInterval = 0.4977F;  // 90% of a Gaussian lies within 1.645 deviations.
  constexpr float kDeviationWeight = 0.6F;
  const Cues& cues = outcome.cues;

  const float log_odds = cues.log_odds(coefficients);
  const float against = outcome.is_wrong ? -log_odds : log_odds;
  const float weight = outcome.is_wrong ? std::sqrt(emphasis.caution) : 1 / std::sqrt(emphasis.caution);
  const float by_log_odds = weight * (1 / (1 + std::exp(-log_odds)) - (outcome.is_wrong ? 1.0F : 0.0F));
  // Errors far below the model's own deviation all ask for the same: no widening.
  const float excess = std::max(outcome.log_error - kLogOfInterval, cues.own_log_deviation() - 0.5F) -
                       cues.log_deviation(coefficients);
  const float by_deviation = kDeviationWeight * ((excess > 0 ? 0.0F : 1.0F) - emphasis.held_share);

  gradient[kRisk] = 2 * by_log_odds;
  gradient[kRiskPerDoubt] = by_log_odds * cues.doubt;
  gradient[kRiskPerSide] = 2 * by_log_odds * cues.side;
  gradient[kWidening] = by_deviation;
  gradient[kWideningPerDoubt] = by_deviation * cues.doubt;
  return weight * (std::max(against, 0.0F) + std::log(1 + std::exp(-std::abs(against)))) -
         by_deviation * excess;
}

}  // namespace

SolvedFrame SolvedFrame::of(const SensedFrame& frame, Random& random) {
  BareCompleter completer(draw_options(frame, random));
  const DepthResult& result =
      completer.complete(frame.given, frame.colour, frame.prior.empty() ? ImageView{} : frame.prior.view());
  const std::vector<Offset> pixels = draw_pixels(frame, result.stddev, random);

  const Readings& believed = completer.grounds().believed;
  DeviceBuffer<std::byte> no_copy;
  const JudgedFrame judged{believed.values,
                           pixels_of(result.depth),
                           device_image("the photo", frame.colour, Device::cpu, no_copy),
                           255,
                           frame.kind,
                           believed.survey.usual_least,
                           believed.survey.usual_most,
                           frame.noise > 0};
  const Offset cells = CellGrid::size_for(judged.estimate.size);
  std::vector<float> planes(std::size_t{kFeatureCount} * cells.y * cells.x);
  CellGrid grid;
  grid.describe(
      Device::cpu, judged, pixels_of(result.stddev),
      {Address<float>(planes.data()), kFeatureCount, cells.x, -1, 0, std::ptrdiff_t{cells.y} * cells.x});

  SolvedFrame solved{
      cells, grid.cells_per_pixel(), std::vector<std::int8_t>(planes.size()), {}, frame.emphasis};
  std::ranges::transform(planes, solved.features.begin(), [](float value) {
    return static_cast<std::int8_t>(static_cast<int>(within(value * kStepsPerFeature, -127, 127) + 128.5F) -
                                    128);
  });
  solved.outcomes.reserve(pixels.size());
  for (const Offset p : pixels) {
    const float estimate = result.depth(p.y, p.x);
    const float truth = frame.truth(p.y, p.x);
    const float error = std::abs(estimate - truth);
    const float level = interpolate(Between::of(p.y, solved.cells_per_pixel, cells.y),
                                    Between::of(p.x, solved.cells_per_pixel, cells.x),
                                    [&](int y, int x) { return grid.cells()(y, x).level; });
    // Where there is no surface, a disparity is 0, and a distance is far beyond the estimate.
    const float largest = std::isinf(truth) && frame.kind == DepthKind::disparity ? 1 : 10;
    const float relative =
        within(error * grid.scale().gain / grid.scale().magnitude(estimate), 1e-6F, largest);
    solved.outcomes.push_back({p, Cues::of(grid.scale(), estimate, result.stddev(p.y, p.x), level),
                               std::log(relative), std::isinf(truth) || error > kWrongBeyond * truth});
  }
  return solved;
}

Glance SolvedFrame::draw_glance(Random& random) const {
  constexpr float kOffsetSize = 0.05F;
  constexpr int kMostSkipped = 3;
  Glance glance{random.chance(0.5F)};
  const int most = std::min(std::min(cells.y, cells.x) / 12, kMostSkipped);
  glance.skipped = {random.below(most + 1), random.below(most + 1)};
  for (float& offset : glance.offsets) offset = kOffsetSize * random.normal();
  return glance;
}

void SolvedFrame::write_features(const Glance& glance, const PlaneView& planes) const {
  const Offset size = cells - glance.skipped;
  for (int k = 0; k < kFeatureCount; ++k) {
    const float offset = glance.offsets.at(k);
    for (int y = 0; y < size.y; ++y) {
      const std::int8_t* from = &features[(std::size_t{1} * k * cells.y + y + glance.skipped.y) * cells.x +
                                          (glance.mirrored ? 0 : glance.skipped.x)];
      float* __restrict to = planes.host_row(k, 0, y);
      for (int x = 0; x < size.x; ++x) to[x] = static_cast<float>(from[x]) * (1 / kStepsPerFeature) + offset;
      if (glance.mirrored) std::reverse(to, to + size.x);
    }
  }
}

double score_verdict(const SolvedFrame& frame, const Glance& glance, const PlaneView& coefficients,
                     const PlaneView& by_coefficients) {
  const float weight = frame.emphasis.weight / static_cast<float>(frame.outcomes.size());
  double loss = 0;
  for (const Outcome& outcome : frame.outcomes) {
    Between rows = Between::of(outcome.pixel.y, frame.cells_per_pixel, frame.cells.y);
    Between columns = Between::of(outcome.pixel.x, frame.cells_per_pixel, frame.cells.x);
    if (glance.mirrored)
      columns = {frame.cells.x - 1 - columns.first, frame.cells.x - 1 - columns.second, columns.share};
    rows = {rows.first - glance.skipped.y, rows.second - glance.skipped.y, rows.share};
    columns = {columns.first - glance.skipped.x, columns.second - glance.skipped.x, columns.share};
    if (std::min({rows.first, columns.first, columns.second}) < 0) continue;
    float own[kCoefficientCount];
    float gradient[kCoefficientCount];
    for (int k = 0; k < kCoefficientCount; ++k)
      own[k] = interpolate(rows, columns, [&](int y, int x) { return coefficients.host_row(k, 0, y)[x]; });
    loss += weight * score_outcome(outcome, frame.emphasis, own, gradient);
    for (int k = 0; by_coefficients && k < kCoefficientCount; ++k) {
      for (const auto& [y, share] : {std::pair{rows.first, 1 - rows.share}, {rows.second, rows.share}}) {
        float* row = by_coefficients.host_row(k, 0, y);
        row[columns.first] += weight * share * (1 - columns.share) * gradient[k];
        row[columns.second] += weight * share * columns.share * gradient[k];
      }
    }
  }
  return loss;
}

}  // namespace mendfield::depth::judging
