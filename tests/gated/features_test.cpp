// Every feature against a plain formula, pixel by pixel and in double precision.
#include "support/expect.h"
#include "support/gated_problem.h"

namespace mendfield::gated {
namespace {

constexpr std::array<Offset, 8> kAround = {
    {{0, 1}, {1, -1}, {1, 0}, {1, 1}, {0, -1}, {-1, 1}, {-1, 0}, {-1, -1}}};

/// log2 at powers of two, and linear between them.
double lg(double value) {
  int exponent = 0;
  const double mantissa = std::frexp(value, &exponent);
  return exponent + 2 * mantissa - 2;
}
double with_sign(double step) { return std::copysign(0.35 * lg(1 + std::abs(step)), step); }
double size_of(double step) { return 0.175 * lg(step * step + 0.05); }
double contrast(double distance) { return 0.35 * lg(distance + 9) - 2.1; }

class Features : public testing::Test {
 protected:
  Features() {
    Evidence& evidence = input.evidence;
    store.lay_out(Device::cpu, [&] {
      for (PlaneView* view : all_planes()) *view = store.take(raster, 4);
      out = store.take(raster, 12);
    });
    Random random(7);
    for (const PlaneView* view : all_planes()) {
      const bool positive = view == &evidence.coverage || view == &evidence.noise || view == &evidence.slopes;
      for (int i = 0; i < 4 * raster.height; ++i) {
        for (float& value : std::span(view->host_row(i % 4, 0, i / 4), raster.width)) {
          value = positive ? std::clamp(0.5F + random.normal(), 0.0F, 1.0F)
                           : random.normal() * random.log_uniform(0.1F, 40);
        }
      }
    }
    evidence.conditions = Address<const Conditions>(&conditions);
    evidence.log2_ratio = 2.4F;
    evidence.blocks_per_row = evidence.blocks_per_column = 0.2F;
    input.ring = {1, 2};
  }

  std::array<PlaneView*, 13> all_planes() {
    Evidence& e = input.evidence;
    return {&input.estimate, &e.colour,       &e.measured,     &e.coverage,    &e.noise,
            &e.extremes,     &e.centroid,     &e.block_misfit, &e.first_guess, &e.gap,
            &e.slopes,       &e.surroundings, &e.guess};
  }

  [[nodiscard]] bool inside(Offset p) const {
    return p.y >= 0 && p.x >= 0 && p.y < raster.height && p.x < raster.width;
  }
  static double at(const PlaneView& view, Offset p, int channel = 0) {
    return view.host_row(channel, 0, p.y)[p.x];
  }
  [[nodiscard]] double step(Offset p, Offset q) const {
    return inside(q) ? at(input.estimate, q) - at(input.estimate, p) : 0;
  }
  [[nodiscard]] double guessed(Offset p, Offset q) const {
    return inside(q) ? at(input.evidence.guess, q) - at(input.evidence.guess, p) : 0;
  }
  [[nodiscard]] double distance(Offset p, Offset q, int first = 0) const {
    double sum = 0;
    for (int c = first; c < 3 && inside(p) && inside(q); ++c)
      sum += std::pow(at(input.evidence.colour, p, c) - at(input.evidence.colour, q, c), 2);
    return sum;
  }
  [[nodiscard]] double misfit(const PlaneView& view, Offset p, Offset q, int channel = 0) const {
    return inside(q) && at(input.evidence.coverage, q) > 0 ? at(view, q, channel) - at(input.estimate, p) : 0;
  }
  static Offset ring(int along_axes, int along_diagonals, int d) {
    return (d % 2 == 0 ? along_axes : along_diagonals) * kAround[d];
  }

  /// The mean step, and the sum of the weights.
  [[nodiscard]] std::pair<double, double> like(Offset p, int outer) const {
    double sum = 0;
    double total = 1e-9;
    for (int d = 0; d < 8; ++d) {
      const Offset q = p + (outer + 1) * ring(3, 2, d);
      if (!inside(q)) continue;
      const double weight = (outer == 1 && at(input.evidence.coverage, q) < 1 ? 0.1 : 1) /
                            std::pow(1 + distance(p, q) / 100, 2);
      sum += weight * step(p, q);
      total += weight;
    }
    return {sum / total, total};
  }

  [[nodiscard]] double reference(Feature feature, Offset p, int c) const {
    const Evidence& e = input.evidence;
    switch (feature) {  // clang-format off
      using enum Feature;
      case step_sizes: return size_of(step(p, p + kAround[c]));
      case near_steps: return with_sign(step(p, p + ring(1, 1, 2 * c)));
      case far_steps: return with_sign(step(p, p + ring(3, 3, 2 * c)));
      case ring_steps: return with_sign(step(p, p + ring(2, 1, c)));
      case like_steps: return with_sign(like(p, c).first);
      case like_support: return 0.2 * lg(like(p, c).second + 1e-4);
      case strains: return with_sign(step(p, p + ring(3, 3, 2 * c)) - guessed(p, p + ring(3, 3, 2 * c)));
      case guess_steps: return c < 8 ? size_of(guessed(p, p + kAround[c])) : with_sign(guessed(p, p + ring(3, 3, 2 * c - 16)));
      case doubt: return -0.5;
      case departure: return with_sign(at(input.estimate, p) - at(e.first_guess, p));
      case Feature::misfit: return (c == 0 ? with_sign : size_of)(this->misfit(e.measured, p, p));
      case near_misfits: return with_sign(this->misfit(e.measured, p, p + kAround[c]));
      case extreme_misfits: return with_sign(this->misfit(e.extremes, p, p, c));
      case block_misfit: return with_sign(at(e.block_misfit, p));
      case near_colours: return contrast(distance(p, p + kAround[c]));
      case colours_across: return contrast(distance(p + kAround[c], p - kAround[c]));
      case far_colours: return contrast(distance(p, p + ring(3, 3, 2 * c)));
      case ring_colours: return contrast(distance(p, p + ring(2, 1, c)));
      case chroma_gradient:
        return contrast(distance(p + kAround[0], p - kAround[0], 1) + distance(p + kAround[2], p - kAround[2], 1));
      case brightness: return at(e.colour, p) / 200 - 1;
      case darkness: return 8 / (8 + std::abs(at(e.colour, p)));
      case is_exact: return at(e.coverage, p) == 1 ? 1 : 0;
      case coverage: return c == 0 || at(e.coverage, p) == 0 ? at(e.coverage, p) : 0.1 * lg(at(e.coverage, p) + 1e-3) + 1.5;
      case centroid: return 3 * at(e.centroid, p, c);
      case block_phase: return ((c == 0 ? p.y : p.x) % 5 - 2) * 0.4;
      case noise: return at(e.noise, p) > 0 ? 0.175 * lg(1 + 4 * std::pow(at(e.noise, p), 2)) + 0.25 : 0;
      case gap: return std::min(at(e.gap, p), 4.0) / 2;
      case slopes: return with_sign(4 * at(e.slopes, p, c));
      case slope_trust: return 0.28 * lg(at(e.slopes, p, 2) + 0.05);
      case level: return at(e.surroundings, p);
      case unevenness: return at(e.surroundings, p, 1 + c);
      case walk_variance: return 0.28 * lg(std::abs(at(e.surroundings, p, 3)) + 0.05);
      case ratio: return 0.8;
      case lacks_photo: return -1;
      case is_metric: case is_sharp: return 1;
      case is_averaged: case is_repair: return 0;
    }  // clang-format on
    return NAN;
  }

  const Raster raster{1, 15, 21};
  const Conditions conditions{.metric = true, .sharp = true, .doubt = 0.25F};
  PlaneStore store;
  StageInput input;
  PlaneView out;
};

TEST_F(Features, MatchTheirFormulasOnEveryInstructionSet) {
  test::for_each_simd_target([&] {
    for (std::size_t i = 0; i < kFeatures.size(); ++i) {
      const auto feature = static_cast<Feature>(i);
      const bool is_support = feature == Feature::like_support;
      FeatureList list;
      if (is_support) list.add(Feature::like_steps);
      const int first = list.channels;
      list.add(feature);
      Sweep(Device::cpu, raster).run(ComputeFeatures{input, list, out});
      double worst = 0;
      for (int k = 0; k < channels_of(feature) * raster.pixel_count(); ++k) {
        const Offset p{k / raster.width % raster.height, k % raster.width};
        const int c = k / raster.width / raster.height;
        worst = std::max(std::abs(at(out, p, first + c) - reference(feature, p, c)), worst);
      }
      EXPECT_LT(worst, 1e-3) << kFeatures[i].name;
    }
  });
}

}  // namespace
}  // namespace mendfield::gated
