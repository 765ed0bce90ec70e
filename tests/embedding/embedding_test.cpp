#include "mendfield/embedding.h"

#include <numbers>

#include "support/expect.h"
#include "support/gaussian_reference.h"

namespace mendfield::test {
namespace {

Dissimilarity euclidean(const Matrix& points) {
  return [&points](std::int64_t from, std::span<const std::int64_t> to, std::span<float> out) {
    for (std::size_t k = 0; k < to.size(); ++k) {
      out[k] = static_cast<float>(std::sqrt(squared_distance(points[from], points[to[k]])));
    }
  };
}

/// Two sets of points differ by a rigid motion exactly if their distances agree.
double largest_distance_error(const Matrix& a, const Matrix& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); i += a.size() / 20) {
    for (std::size_t j = 0; j < a.size(); ++j) {
      const double error = std::sqrt(squared_distance(a[i], a[j])) - std::sqrt(squared_distance(b[i], b[j]));
      largest = std::max(largest, std::abs(error));
    }
  }
  return largest;
}

TEST(Embed, RecoversEuclideanPointsAndTheirDimension) {
  for (const int count : {40, 9000}) {
    const Matrix points = rows_of(random_image(1, count, 4, 10, 1));
    const Embedding embedding = embed(count, euclidean(points));
    EXPECT_EQ(embedding.landmarks.size(), std::min(count, 80));
    EXPECT_EQ(embedding.features.channels(), 4);
    EXPECT_LT(largest_distance_error(points, rows_of(embedding.features)), 1e-4);
    EXPECT_LT(embedding.stress, 1e-5);
    EXPECT_LT(embedding.negative_share, 1e-5);
  }
}

TEST(Embed, ReportsWhatNoEuclideanSpaceCanHold) {
  // A star: three tips 2 apart, each 1 from the centre. The tips' circumradius is 2 / sqrt(3), not 1.
  Image<int> squared(4, 4, 1, 4);
  for (int i = 0; i < 4; ++i) squared(0, i) = squared(i, 0) = 1;
  for (int i = 0; i < 4; ++i) squared(i, i) = 0;
  const Embedding embedding = embed(squared, {.squared = true});
  EXPECT_THAT(embedding.eigenvalues, testing::Pointwise(testing::DoubleNear(1e-9), {2.0, 2.0, 0.0, -0.25}));
  EXPECT_NEAR(embedding.negative_share, 0.25 / 4.25, 1e-9);
  EXPECT_NEAR(embedding.stress, (2 / std::numbers::sqrt3 - 1) / std::sqrt(5), 1e-6);
}

TEST(Embed, NamesWhatIsWrongWithItsInput) {
  Image<float> matrix(5, 5, 1, 1);
  EXPECT_THAT([] { embed(Image<float>(4, 5)); }, Refuses("square matrix"));
  EXPECT_THAT([&] { embed(matrix, {.dimensions = 3, .landmarks = 3}); }, Refuses("more than 3 landmarks"));
  EXPECT_THAT([&] { embed(matrix, {.landmark_points = {0, 5}}); }, Refuses("landmark 5"));
  matrix(1, 3) = -1;
  EXPECT_THAT([&] { embed(matrix); }, Refuses("points 1 and 3 is -1"));
}

TEST(Isomap, UnrollsASwissRoll) {
  constexpr int kAlong = 60;
  constexpr int kAcross = 25;
  Matrix rolled;
  Matrix flat;
  for (int i = 0; i < kAlong * kAcross; ++i) {
    const int step = i / kAcross;
    const double angle = std::sqrt(22 + 2.0 * step);
    const double across = i % kAcross;
    rolled.push_back({angle * std::cos(angle), angle * std::sin(angle), across});
    flat.push_back({(angle * std::hypot(angle, 1) + std::asinh(angle)) / 2, across});
  }
  std::vector<Edge> edges;
  for (int i = 0; i < kAlong * kAcross; ++i) {
    for (int j = 0; j < i; ++j) {
      const auto length = static_cast<float>(std::sqrt(squared_distance(rolled[i], rolled[j])));
      if (length < 4.5) edges.push_back({i, j, length});
    }
  }
  const Embedding embedding = isomap(std::ssize(rolled), edges, {.dimensions = 2});
  EXPECT_LT(largest_distance_error(flat, rows_of(embedding.features)), 1.5);
  EXPECT_GT(largest_distance_error(flat, rolled), 40);
}

TEST(Isomap, SeesAWallBetweenPixelsOfOneColour) {
  Image<std::uint8_t> image(2 * 10, 21);
  for (int row = 0; row < image.height(); ++row) image(row, 10) = 200;
  const Matrix points = rows_of(isomap({10, 21, 2}, {{1}, image, {10}}, {.dimensions = 3}).features);
  const auto distance = [&](int x, int other) {
    return std::sqrt(squared_distance(points[105 + x], points[105 + other]));
  };
  EXPECT_NEAR(distance(8, 12), 42, 3);
  EXPECT_NEAR(distance(4, 8), 4, 1);
}

TEST(Isomap, RefusesABrokenGraph) {
  const auto run = [](const std::vector<Edge>& edges) { return [=] { isomap(3, edges); }; };
  EXPECT_THAT(run({{0, 1, 1}}), Refuses("no path joins points 0 and 2"));
  EXPECT_THAT(run({{0, 3, 1}}), Refuses("leaves the 3 points"));
  EXPECT_THAT(run({{0, 1, -1}}), Refuses("length -1"));
}

}  // namespace
}  // namespace mendfield::test
