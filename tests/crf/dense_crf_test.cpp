#include "mendfield/crf.h"
#include "support/expect.h"
#include "support/gaussian_reference.h"

namespace mendfield::test {
namespace {

struct PlainKernel {
  std::vector<Matrix> matrices;  ///< One, or one per label.
  KernelOptions options;

  [[nodiscard]] double cost(std::size_t i, std::size_t label, std::size_t j, std::size_t other,
                            std::size_t labels) const {
    const double potts = label == other ? -1 : 0;
    const double mu = options.compatibility.empty() ? potts : options.compatibility[label * labels + other];
    return options.weight * mu * matrices[other % matrices.size()][i][j];
  }
};

PlainKernel plain_kernel(const std::vector<Image<float>>& features, const KernelOptions& options) {
  PlainKernel kernel{{}, options};
  for (const auto& set : features)
    kernel.matrices.push_back(normalized(gaussian_matrix(rows_of(set)), options.filter));
  return kernel;
}

std::vector<double> softmax_of_negative(std::vector<double> energies) {
  double sum = 0;
  for (double& value : energies) sum += value = std::exp(-value);
  for (double& value : energies) value /= sum;
  return energies;
}

Matrix plain_mean_field(const Matrix& unary, const std::vector<PlainKernel>& kernels, int iterations,
                        const std::map<std::size_t, int>& clamped = {}) {
  const std::size_t labels = unary[0].size();
  Matrix q(unary.size(), std::vector<double>(labels));
  for (int iteration = 0; iteration <= iterations; ++iteration) {
    Matrix next = unary;
    for (std::size_t i = 0; i < q.size(); ++i) {
      for (const auto& kernel : kernels) {
        for (std::size_t j = 0; j < q.size(); ++j) {
          for (std::size_t pair = 0; pair < labels * labels; ++pair) {
            next[i][pair / labels] +=
                kernel.cost(i, pair / labels, j, pair % labels, labels) * q[j][pair % labels];
          }
        }
      }
      next[i] = softmax_of_negative(next[i]);
    }
    for (const auto& [point, label] : clamped) {
      next[point].assign(labels, 0);
      next[point][label] = 1;
    }
    q = next;
  }
  return q;
}

Matrix marginals(const DenseCrf& crf, int iterations) {
  return rows_of(crf.infer({.iterations = iterations, .tolerance = 0}).probabilities);
}

TEST(DenseCrf, MatchesDirectMeanFieldForAnyLabelCount) {
  const auto features = random_image(3, 7, 2, 3, 1);
  for (const int labels : {1, 2, 3, 8, 11, 21}) {
    const auto unary = random_image(3, 7, labels, 3, 2);
    const KernelOptions options{.weight = 2};
    const auto expected = plain_mean_field(rows_of(unary), {plain_kernel({features}, options)}, 3);
    for_each_simd_target([&] {
      DenseCrf crf({3, 7}, labels);
      crf.set_unary(unary);
      crf.add_kernel({.values = features}, options);
      EXPECT_LT(largest_gap(marginals(crf, 3), expected), 1e-5) << labels;
    });
  }
}

TEST(DenseCrf, MatchesDirectMeanFieldWithEveryKindOfTerm) {
  for (const int labels : {2, 3}) {
    const auto unary = random_image(5, 6, labels, 2, 3);
    const auto shared = random_image(5, 6, 3, 2, 4);
    std::vector<Image<float>> own(labels);
    std::vector<Features> per_label(labels);
    for (int label = 0; label < labels; ++label) {
      per_label[label].values = own[label] = random_image(5, 6, 1 + label, 3, 5 + label);
    }
    const KernelOptions matrix{
        1.5, rows_of(random_image(1, 1, labels * labels, 1, 9))[0], {.normalization = Normalization::before}};
    const KernelOptions potts{3, {}, {.normalization = Normalization::after, .own_term = false}};
    Image<std::int8_t> clamped(5, 6, 1, -1);
    clamped(0, 4) = 1;
    clamped(2, 0) = 0;

    DenseCrf crf({5, 6}, labels);
    crf.set_unary(unary);
    crf.clamp(clamped);
    crf.add_kernel({.values = shared}, matrix);
    crf.add_kernel(per_label, potts);
    const auto expected = plain_mean_field(
        rows_of(unary), {plain_kernel({shared}, matrix), plain_kernel(own, potts)}, 4, {{4, 1}, {12, 0}});
    EXPECT_LT(largest_gap(marginals(crf, 4), expected), 1e-5);
  }
}

struct TinyField : testing::Test {
  static constexpr std::size_t kPoints = 6;
  static constexpr std::size_t kLabels = 3;

  TinyField() {
    crf.set_unary(unary);
    crf.add_kernel({.values = features}, options);
  }

  /// The marginals and log Z, by visiting every labelling.
  [[nodiscard]] std::pair<Matrix, double> enumerate() const {
    const auto kernel = plain_kernel({features}, options);
    const auto energies = rows_of(unary);
    Matrix exact(kPoints, std::vector<double>(kLabels));
    double total = 0;
    for (std::size_t code = 0; code < static_cast<std::size_t>(std::pow(kLabels, kPoints)); ++code) {
      std::vector<std::size_t> x;
      for (std::size_t rest = code; x.size() < kPoints; rest /= kLabels) x.push_back(rest % kLabels);
      double energy = 0;
      for (std::size_t i = 0; i < kPoints; ++i) {
        energy += energies[i][x[i]];
        for (std::size_t j = 0; j < i; ++j) energy += kernel.cost(i, x[i], j, x[j], kLabels);
      }
      total += std::exp(-energy);
      for (std::size_t i = 0; i < kPoints; ++i) exact[i][x[i]] += std::exp(-energy);
    }
    for (auto& row : exact) std::ranges::for_each(row, [&](double& value) { value /= total; });
    return {exact, std::log(total)};
  }

  Image<float> unary = random_image(2, 3, kLabels, 3, 11);
  Image<float> features = random_image(2, 3, 2, 2, 12);
  KernelOptions options{0.1, {}, {.normalization = Normalization::none, .own_term = false}};
  DenseCrf crf{{2, 3}, kLabels};
};

TEST_F(TinyField, WeakCouplingGivesTheTrueMarginals) {
  const Matrix exact = enumerate().first;
  EXPECT_LT(largest_gap(marginals(crf, 20), exact), 2e-3);
  EXPECT_GT(largest_gap(marginals(crf, 0), exact), 1e-2);
}

TEST_F(TinyField, FreeEnergyBoundsThePartitionFunctionTightly) {
  const double gap = crf.free_energy(crf.infer().probabilities).total() + enumerate().second;
  EXPECT_GT(gap, 0);
  EXPECT_LT(gap, 0.02);
}

TEST_F(TinyField, SaysWhyItStopped) {
  const Summary converged = crf.infer({.iterations = 50, .tolerance = 1e-5}).summary;
  EXPECT_EQ(converged.stop_reason, StopReason::converged);
  EXPECT_LT(converged.iterations, 10);
  EXPECT_EQ(crf.infer({.iterations = 1, .tolerance = 1e-5}).summary.stop_reason, StopReason::iteration_limit);
  EXPECT_EQ(crf.infer({.iterations = 1, .tolerance = 0}).summary.stop_reason, StopReason::completed);
}

TEST_F(TinyField, NamesWhatIsWrongAndKeepsItsUnary) {
  const Matrix before = marginals(crf, 2);
  unary(1, 2, 0) = NAN;
  EXPECT_THAT([&] { crf.set_unary(unary); }, Refuses("label 0 is nan at row 1, column 2"));
  std::fill_n(&unary(1, 2), kLabels, INFINITY);
  EXPECT_THAT([&] { crf.set_unary(unary); }, Refuses("inf for every label at row 1, column 2"));
  EXPECT_THAT([&] { crf.clamp(Image<int>(2, 3, 1, 3)); }, Refuses("one of 0 to 2"));
  EXPECT_THAT([&] { crf.add_kernel({{1}}, {1, {1, 2, 3}}); }, Refuses("3 labels need 9"));
  EXPECT_THAT([&] { crf.set_weight(1, 1); }, Refuses("no kernel 1"));
  EXPECT_THAT([] { DenseCrf({30000, 30000}, 2); }, Refuses("the limit is"));
  EXPECT_EQ(marginals(crf, 2), before);
}

TEST(DenseCrf, InfinityRulesALabelOut) {
  for (const int labels : {2, 5}) {
    Image<float> unary(2, 2, labels, 9);
    for (int i = 0; i < 4; ++i) unary(i / 2, i % 2, 0) = i == 3 ? INFINITY : 0;
    DenseCrf crf({2, 2}, labels);
    crf.set_unary(unary);
    crf.add_kernel({{5}}, {.weight = 5});
    const CrfResult result = crf.infer();
    EXPECT_EQ(result.probabilities(1, 1, 0), 0);
    EXPECT_THAT(result.labels.elements(), testing::ElementsAre(0, 0, 0, 1));
  }
}

TEST(DenseCrf, StepsAndThreadsDoNotChangeABit) {
  const auto color = random_image(70, 130, 3, 1, 13);
  for (const int labels : {2, 6}) {
    DenseCrf crf({70, 130}, labels);
    crf.set_unary(random_image(70, 130, labels, 2, 14));
    crf.add_kernel({{2}}, {.weight = 3});
    crf.add_kernel({{20}, color, {0.2}}, {.weight = 5});
    auto stepped = crf.infer({.iterations = 0}).probabilities;
    for (int step = 0; step < 3; ++step) {
      crf.infer_into(stepped.elements(), {.iterations = 1, .start = stepped, .run = {.threads = 1}});
    }
    EXPECT_EQ(stepped, crf.infer({.iterations = 3, .tolerance = 0}).probabilities);
  }
}

}  // namespace
}  // namespace mendfield::test
