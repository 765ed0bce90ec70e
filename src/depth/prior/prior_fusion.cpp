#include "depth/prior/prior_fusion.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "core/elements.h"
#include "depth/prior/hidden_blocks.h"
#include "depth/prior/relative_depth.h"
#include "depth/prior/trust.h"
#include "depth/registration.h"

namespace mendfield::depth {
namespace {

/// Its maps mark unknown pixels with NaN, and hold only measurements that were kept.
DepthOptions for_trials(DepthOptions options) {
  options.invalid.reset();
  options.repair = false;
  return options;
}

/// The prior's two estimates from some of the measurements.
struct GuidedMaps {
  template <class Maps>
  [[nodiscard]] Estimates at(int y, int x, const Maps& plain) const {
    const float fitted = std::log(fit.values(y, x));
    return {std::log(plain.depth(y, x)), fitted, fitted + std::log(ratio(y, x) / level),
            plain.stddev(y, x) / plain.depth(y, x), ratio_stddev(y, x) / ratio(y, x)};
  }

  RelativeDepth::Fit fit;
  float level =
      0;  ///< The ratios are multiplied by this typical value, so that `noise` still applies to them.
  Image<float> ratio{}, ratio_stddev{};
};

bool are_finite(const Estimates& e) {
  return std::isfinite(e.plain + e.corrected + e.plain_stddev * e.plain_stddev + e.corrected_stddev);
}

/// One frame's inputs.
struct PriorFrame {
  [[nodiscard]] GuidedMaps guide(const Image<float>& measured) const {
    GuidedMaps maps{guess.fit(measured)};
    if (maps.fit.values.empty()) return maps;
    Image<float> ratios = shrunk(maps.fit.values, measured.height(), measured.width(), has_point_footprint);
    double sum = 0;
    double count = 0;
    for (const float value : measured.elements()) {
      sum += std::isnan(value) ? 0 : value;
      count += std::isnan(value) ? 0 : 1;
    }
    maps.level = static_cast<float>(sum / count);
    std::ranges::transform(measured.elements(), ratios.elements(), ratios.elements().begin(),
                           [&](float value, float fitted) { return maps.level * (value / fitted); });
    const DepthResult& completed = completer.complete(ratios, color, confidence);
    maps.ratio = completed.depth;
    maps.ratio_stddev = completed.stddev;
    return maps;
  }

  /// Hides one fold, and adds its pixels with what the others predict for them.
  void try_fold(const Image<float>& measured, const HiddenBlocks& blocks, int fold,
                std::vector<HiddenPixel>& out) const {
    constexpr std::size_t kMostPixels = 4000;
    Image<float> rest = measured;
    std::vector<std::pair<int, int>> hidden;
    for (int y = 0; y < rest.height(); ++y) {
      for (int x = 0; x < rest.width(); ++x) {
        if (std::isnan(rest(y, x)) || blocks.fold_of(y, x) != fold) continue;
        hidden.emplace_back(y, x);
        rest(y, x) = NAN;
      }
    }
    if (hidden.empty()) return;
    const GuidedMaps guided = guide(rest);
    if (guided.ratio.empty()) return;
    const DepthResult& plain = completer.complete(rest, color, confidence);
    for (std::size_t i = 0; i < hidden.size(); i += hidden.size() / kMostPixels + 1) {
      const int y = under_centre(hidden[i].first, rest.height(), plain.depth.height());
      const int x = under_centre(hidden[i].second, rest.width(), plain.depth.width());
      const Estimates estimates = guided.at(y, x, plain);
      if (guess.is_known(y, x) && are_finite(estimates))
        out.push_back({estimates, std::log(measured(hidden[i].first, hidden[i].second))});
    }
  }

  BareCompleter& completer;
  const ImageView& color;
  const ImageView& confidence;
  RelativeDepth guess;
  bool has_point_footprint;
};

/// The positive measurements that the plain completion believed.
Image<float> believed(const ImageView& depth, const ImageView& confidence,
                      const Image<std::uint8_t>& rejected, const DepthOptions& options) {
  DepthMap map;
  map.read("depth", depth, options.invalid);
  const Image<float> weights = confidence.given() ? read_channel<float>(confidence) : Image<float>{};
  const std::span values = map.values.elements();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(values[i] > 0) || rejected.elements()[i] != 0 || (!weights.empty() && weights.elements()[i] == 0))
      values[i] = NAN;
  }
  return std::move(map.values);
}

}  // namespace

PriorFusion::PriorFusion(const DepthOptions& options) : options_(options), completer_(for_trials(options)) {}

void PriorFusion::fuse(const ImageView& depth, const ImageView& color, const ImageView& confidence,
                       const ImageView& prior, const Image<std::uint8_t>& rejected, Job& job,
                       const HostMaps& result) {
  const int height = result.depth.height();
  const int width = result.depth.width();
  const PriorFrame frame{completer_, color, confidence,
                         RelativeDepth(prior, options_.prior_kind != options_.kind, height, width),
                         options_.footprint == Footprint::point};
  const Image<float> measured = believed(depth, confidence, rejected, options_);
  const HiddenBlocks blocks(measured, result.filled);
  std::vector<HiddenPixel> hidden;
  for (int fold = 0; fold < blocks.folds(); ++fold) frame.try_fold(measured, blocks, fold, hidden);
  job.set_figure("prior_weight", 0);
  if (hidden.empty())
    return job.assume("The prior was left out: too few measurements lie where it is known.");

  const Trust trust(hidden, blocks.blocks());
  const GuidedMaps guided = frame.guide(measured);
  if (guided.fit.slope < 0) job.assume("The prior runs the wrong way for its kind; check prior_kind.");
  const double weights = parallel_sum(height, 16, [&](std::int64_t begin, std::int64_t end) {
    double sum = 0;
    for (int y = static_cast<int>(begin); y < end; ++y) {
      for (int x = 0; x < width; ++x) {
        if (result.filled(y, x) == 0 || !frame.guess.is_known(y, x)) continue;
        const Estimates estimates = guided.at(y, x, result);
        if (!are_finite(estimates)) continue;
        const Trust::Mix mixed = trust.mix(estimates);
        result.depth(y, x) = std::exp(mixed.value);
        result.stddev(y, x) = mixed.stddev * result.depth(y, x);
        sum += mixed.weight;
      }
    }
    return sum;
  });
  job.set_figure("prior_weight",
                 weights / std::max<double>(1, std::ranges::count(result.filled.elements(), 1)));
}

}  // namespace mendfield::depth
