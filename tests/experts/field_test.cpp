#include <Eigen/Cholesky>

#include "compute/aligned.h"
#include "core/philox.h"
#include "experts/contrastive_divergence.h"
#include "experts/dense_field.h"
#include "experts/field_inference.h"
#include "support/expect.h"
#include "support/seed.h"

namespace mendfield::experts {
namespace {

using linear::kExact;
using linear::Measurements;
using linear::Offset;
using test::DenseField;

constexpr linear::SolveLimits kTight{.iterations = 200, .relative = 1e-4};

/// Random values, each of whose precisions is one of `precisions`.
std::vector<Measurements> random_channels(int count, Offset size, const std::vector<float>& precisions,
                                          Random random) {
  std::vector<Measurements> channels(count, Measurements::exact({size.y, size.x}));
  for (Measurements& channel : channels) {
    for (float& value : channel.values.elements()) value = 5 * random.normal();
    for (float& precision : channel.precision.elements())
      precision = precisions[random.below(static_cast<int>(precisions.size()))];
  }
  return channels;
}

AlignedVector<float> start_of(const FieldPosterior& posterior) {
  return {posterior.start(), posterior.start() + posterior.image_size()};
}

TEST(FieldGradient, MatchesFiniteDifferencesOnEveryTarget) {
  for (const int size : {2, 3, 4}) {
    Random random(size);
    ExpertField field = ExpertField::untrained(true, true, 3, size, random.fork(0));
    for (float& logit : field.logits) logit = random.normal();
    const auto channels = random_channels(2, {6, 7}, {1}, random.fork(1));
    FieldPosterior posterior;
    posterior.prepare(field, channels);
    const DenseField dense(field, {6, 7});
    const Eigen::VectorXd x = dense.read(posterior.grid(), posterior.start());
    const auto slopes = [&](std::vector<float>& parameters) {
      constexpr float kStep = 0x1p-12F;
      std::vector<float> result;
      for (float& parameter : parameters) {
        const float original = std::exchange(parameter, parameter + kStep);
        const double above = dense.energy(x);
        parameter = original - kStep;
        result.push_back(static_cast<float>((above - dense.energy(x)) / (2 * kStep)));
        parameter = original;
      }
      return result;
    };
    const FieldGradient expected{slopes(field.filters), slopes(field.logits)};
    test::for_each_simd_target([&] {
      FieldGradient gradient{std::vector<float>(field.filters.size()),
                             std::vector<float>(field.logits.size())};
      EXPECT_NEAR(posterior.add_gradient(posterior.start(), 1, gradient), dense.energy(x), 0.02);
      EXPECT_THAT(gradient.filters, testing::Pointwise(testing::FloatNear(0.05F), expected.filters));
      EXPECT_THAT(gradient.logits, testing::Pointwise(testing::FloatNear(0.005F), expected.logits));
    });
  }
}

TEST(FieldKernels, DrawPhiloxNumbersOnEveryTarget) {
  constexpr std::uint64_t kKey = 0x123456789ABCDEF;
  constexpr int kPart = 2 * linear::kChunk;
  const std::vector<int> chunks = {linear::kChunk};
  test::for_each_simd_target([&] {
    std::vector<float> uniform(4 * kPart);
    std::vector<float> normal(4 * kPart);
    fill_uniform({chunks, 4, kPart}, kKey, 7, uniform.data());
    fill_normal({chunks, 4, kPart}, kKey, 7, normal.data());
    for (std::uint32_t cell = linear::kChunk; cell < kPart; ++cell) {
      const auto words = philox(kKey, {cell, 7, 0, 1});
      for (int part = 0; part < 4; ++part)
        EXPECT_NEAR(uniform[kPart * part + cell], words[part] * 0x1p-32, 1e-6);
      const double radius = std::sqrt(-2 * std::log(words[2] * 0x1p-32));
      EXPECT_NEAR(normal[3 * kPart + cell], radius * std::sin(2 * std::numbers::pi * words[3] * 0x1p-32),
                  2e-3);
    }
  });
}

/// With one scale the field is Gaussian, and eq. 26 gives its conditional exactly.
void expect_gaussian_conditional(const std::vector<Measurements>& channels) {
  constexpr int kScale = 13;
  constexpr int kDraws = 4000;
  ExpertField field = ExpertField::untrained(true, true, 8, 3, Random(1));
  for (int expert = 0; expert < field.count; ++expert) field.logits[expert * kScales + kScale] = 10'000;
  const DenseField dense(field, channels[0].size);
  Eigen::MatrixXd precision = Eigen::MatrixXd::Zero(dense.dimension(), dense.dimension());
  for (int expert = 0; expert < field.count; ++expert) {
    precision +=
        field.precisions[kScale] * dense.filter_matrix(expert).transpose() * dense.filter_matrix(expert);
  }
  Eigen::VectorXd pull = Eigen::VectorXd::Zero(dense.dimension());
  for (int channel = 0; channel < 2; ++channel) {
    const Measurements& measured = channels[channel];
    const int ratio = measured.size.x / measured.values.width();
    for (int i = 0; i < std::ssize(measured.values.elements()); ++i) {
      Eigen::VectorXd row = Eigen::VectorXd::Zero(dense.dimension());
      const Offset corner = ratio * Offset{i / measured.values.width(), i % measured.values.width()};
      linear::for_offsets(0, ratio - 1, [&](Offset step) {
        row[dense.index({channel, corner + step})] = 1.0 / (ratio * ratio);
      });
      // In doubles, a very precise measurement stands in for an exact one.
      const double weight = std::min(double{measured.precision.elements()[i]}, 1e9);
      precision += weight * row * row.transpose();
      pull += weight * measured.values.elements()[i] * row;
    }
  }
  const Eigen::MatrixXd covariance =
      precision.llt().solve(Eigen::MatrixXd::Identity(dense.dimension(), dense.dimension()));
  const Eigen::VectorXd mean = covariance * pull;
  const Eigen::VectorXd stddev = covariance.diagonal().cwiseSqrt().array() + 1e-2;

  FieldPosterior posterior;
  posterior.prepare(field, channels);
  auto x = start_of(posterior);
  posterior.draw_scales(x.data(), Random(2));
  posterior.move_to_mean(x.data(), {.relative = 1e-6});
  EXPECT_LT((dense.read(posterior.grid(), x.data()) - mean).cwiseAbs().maxCoeff(), 2e-3);

  Eigen::MatrixXd draws(dense.dimension(), kDraws);
  for (int i = 0; i < kDraws; ++i) {
    posterior.draw_scales(x.data(), Random(3).fork(i));
    posterior.move_to_draw(x.data(), {.relative = 3e-3});
    draws.col(i) = (dense.read(posterior.grid(), x.data()) - mean).cwiseQuotient(stddev);
  }
  // Five standard errors.
  EXPECT_LT(draws.rowwise().mean().cwiseAbs().maxCoeff(), 5 / std::sqrt(kDraws));
  const Eigen::MatrixXd expected = covariance.cwiseQuotient(stddev * stddev.transpose());
  EXPECT_LT((draws * draws.transpose() / kDraws - expected).cwiseAbs().maxCoeff(),
            5 * std::sqrt(2.0 / kDraws));
}

TEST(GibbsSampler, MatchesDenseAlgebraWhenNoPixelIsFixed) {
  expect_gaussian_conditional(random_channels(2, {4, 5}, {0.05F}, Random(4)));
}

TEST(GibbsSampler, MatchesDenseAlgebraWithPixelsOfBothChannelsKnown) {
  expect_gaussian_conditional(random_channels(2, {4, 5}, {0, 0.5F, kExact}, Random(5)));
}

TEST(GibbsSampler, MatchesDenseAlgebraWithCoarsePixels) {
  auto channels = random_channels(2, {4, 6}, {kExact}, Random(6));
  channels[1] = random_channels(1, {2, 3}, {kExact}, Random(7))[0];
  channels[1].size = {4, 6};
  channels[1].precision(0, 1) = 0;
  channels[1].precision(1, 2) = 0.5F;
  expect_gaussian_conditional(channels);
}

TEST(GibbsSampler, MatchesQuadratureForAMixtureOnEveryTarget) {
  ExpertField field = ExpertField::untrained(true, false, 2, 2, Random(1));
  for (int i = 0; i < std::ssize(field.logits); ++i)
    field.logits[i] = i % kScales == 8 || i % kScales == 12 ? 0 : -30;
  auto channels = random_channels(1, {3, 3}, {kExact}, Random(2));
  channels[0].precision(1, 1) = 0;
  FieldPosterior posterior;
  posterior.prepare(field, channels);

  const DenseField dense(field, {3, 3});
  Eigen::VectorXd x = dense.read(posterior.grid(), posterior.start());
  std::array<double, 3> moments{};
  for (int step = -1000; step < 1000; ++step) {
    x[4] = 0.1 * step;
    for (int power = 0; power < 3; ++power)
      moments[power] += std::pow(x[4], power) * std::exp(-dense.energy(x));
  }
  const double mean = moments[1] / moments[0];
  const double stddev = std::sqrt(moments[2] / moments[0] - mean * mean);
  test::for_each_simd_target([&] {
    Summary summary;
    FieldEstimate found;
    Job::run({}, summary, [&](Job& job) {
      found = estimate(posterior, {.sampling{.sweeps = 1500}, .uncertainty = true, .limits = kTight}, job);
    });
    EXPECT_EQ(summary.stop_reason, StopReason::converged);
    EXPECT_NEAR(found.mean(1, 1), mean, 0.06 * stddev);
    EXPECT_NEAR(found.stddev(1, 1), stddev, 0.06 * stddev);
    EXPECT_EQ(found.stddev(0, 1), 0);
  });
}

TEST(ScaleReduction, TellsChainsThatAgreeFromChainsThatDoNot) {
  EXPECT_LT(scale_reduction({{9, 9, 9, 1, 3, 2}, {0, 0, 0, 3, 1, 2}}), 1);
  EXPECT_NEAR(scale_reduction({{0, 0, 0, 1, 3, 2}, {0, 0, 0, 5, 3, 4}}), std::sqrt(2.0 / 3 + 2), 1e-6);
}

TEST(ContrastiveDivergence, RecoversAPlantedModel) {
  // One expert for the steps along each diagonal, the second twice as wide.
  const Random random(test::seed());
  ExpertField planted = ExpertField::untrained(true, false, 2, 2, random.fork(1));
  planted.filters = {1, 0, 0, -1, 0, 0.5F, -0.5F, 0};
  for (int i = 0; i < 2 * kScales; ++i) planted.logits[i] = i % kScales == 8 || i % kScales == 12 ? 0 : -30;
  constexpr int kSide = 64;
  std::vector<Measurements> channels = {Measurements::exact({kSide, kSide})};
  linear::for_offsets(1, kSide - 2, [&](Offset p) { channels[0].precision(p.y, p.x) = 0; });
  FieldPosterior prior;
  prior.prepare(planted, channels);
  auto x = start_of(prior);
  std::vector<Image<float>> draws(40);
  for (int sweep = -20; sweep < 3 * std::ssize(draws); ++sweep) {
    prior.draw_scales(x.data(), random.fork(2).fork(sweep));
    prior.move_to_draw(x.data(), {.relative = 0.01});
    prior.grid().load(x.data(), draws[std::max(sweep, 0) / 3]);
  }
  // Pixels without ground truth must not disturb it.
  for (Image<float>& draw : draws) linear::for_offsets(20, 28, [&](Offset p) { draw(p.y, p.x) = NAN; });

  constexpr int kSteps = 600;
  ContrastiveDivergence learner(ExpertField::untrained(true, false, 2, 2, random.fork(3)));
  for (int step = 0; step < kSteps; ++step) {
    learner.step({&draws[step % draws.size()], 1}, 1, 0.03F * learn::rate_schedule(step, kSteps),
                 random.fork(4).fork(step));
  }
  const ExpertField& learned = learner.field();
  for (std::ptrdiff_t expert = 0; expert < 2; ++expert) {
    const Eigen::Vector4f truth(&planted.filters[4 * expert]);
    const auto likeness = [&](std::ptrdiff_t i) {
      return std::abs(Eigen::Vector4f(&learned.filters[4 * i]).normalized().dot(truth.normalized()));
    };
    EXPECT_GT(std::max(likeness(0), likeness(1)), 0.99);
  }
  // A filter's length trades against its mixture's scales, so those are compared through the energy, up to
  // log Z.
  const Eigen::VectorXd draw =
      Eigen::Map<Eigen::VectorXf>(draws[0].row(0), Eigen::Index{10} * kSide).cast<double>();
  const auto rise = [&](const ExpertField& field) {
    const DenseField dense(field, {10, kSide});
    return dense.energy(draw) - dense.energy(0 * draw);
  };
  EXPECT_NEAR(rise(learned) / rise(planted), 1, 0.15);
}

}  // namespace
}  // namespace mendfield::experts
