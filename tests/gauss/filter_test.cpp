#include "mendfield/filter.h"

#include "support/expect.h"
#include "support/gaussian_reference.h"

namespace mendfield::test {
namespace {

constexpr std::array kNormalizations = {Normalization::none, Normalization::before, Normalization::after,
                                        Normalization::symmetric};

Matrix filtered(const Image<float>& values, const Features& features, const FilterOptions& options,
                int slices = 1) {
  return rows_of(
      gaussian_filter({values.height() / slices, values.width(), slices}, values, features, options).values);
}

TEST(ExactFilter, MatchesTheDefinition) {
  const auto values = random_image(9, 13, 3, 1, 1);
  for (const int dimensions : {1, 5, 16}) {
    const auto features = random_image(9, 13, dimensions, dimensions == 1 ? 30 : 2, 2);
    for (const auto normalization : kNormalizations) {
      for (const bool own_term : {true, false}) {
        const FilterOptions options{FilterMethod::exact, normalization, own_term};
        const auto expected =
            product(normalized(gaussian_matrix(rows_of(features)), options), rows_of(values));
        for_each_simd_target(
            [&] { EXPECT_LT(largest_gap(filtered(values, {.values = features}, options), expected), 5e-5); });
      }
    }
  }
}

TEST(SeparableFilter, MatchesTheExactOneInAVolume) {
  const Features features{.position_widths = {0.7, 2, 1.2}};
  for (const int channels : {1, 9}) {
    const auto values = random_image(3 * 20, 140, channels, 1, 3);
    for (const bool own_term : {true, false}) {
      const auto expected =
          filtered(values, features, {FilterMethod::exact, Normalization::none, own_term}, 3);
      for_each_simd_target([&] {
        const FilterOptions options{FilterMethod::separable, Normalization::none, own_term};
        EXPECT_LT(largest_gap(filtered(values, features, options, 3), expected), 1e-3);
      });
    }
  }
}

TEST(LatticeFilter, MatchesThePlainLattice) {
  struct Case {
    int points, dimensions, channels;
    float extent;
  };
  // More than 8192 points make tiles share vertices, and so many vertices are blurred in parallel.
  for (const Case& c : {Case{301, 1, 1, 200}, Case{8500, 2, 21, 30}, Case{8201, 3, 1, 40}, Case{700, 5, 3, 7},
                        Case{200, 3, 40, 5}, Case{60, 16, 9, 0.7F}}) {
    SCOPED_TRACE(c.dimensions);
    const auto features = random_image(1, c.points, c.dimensions, c.extent, 4);
    const auto values = random_image(1, c.points, c.channels, 1, 5);
    const auto expected = lattice_filter(rows_of(features), rows_of(values));
    for_each_simd_target([&] {
      const auto found = filtered(values, {.values = features}, {FilterMethod::lattice, Normalization::none});
      EXPECT_LT(largest_gap(found, expected), 1e-3);
    });
  }
}

TEST(LatticeFilter, BlursAPlaneOfPixelsInItsTilesAsItDoesAsAWhole) {
  Image<float> positions(100, 130, 2);
  for (int i = 0; i < 100 * 130 * 2; ++i)
    positions.elements()[i] = static_cast<float>(i % 2 == 0 ? i / 2 % 130 : i / 260);
  const FilterOptions options{FilterMethod::lattice, Normalization::after};
  for (const int channels : {1, 5}) {
    const auto values = random_image(100, 130, channels, 1, 10);
    for (const double width : {0.5, 1.0, 7.0}) {
      const auto whole = filtered(values, {{}, positions, {width}}, options);
      for_each_simd_target(
          [&] { EXPECT_LT(largest_gap(filtered(values, {{width}}, options), whole), 1e-5); });
    }
  }
}

TEST(LatticeFilter, IsCloseToTheExactFilter) {
  const auto values = random_image(40, 50, 2, 1, 6);
  for (const int channels : {1, 3, 8, 14}) {
    const auto color = random_image(40, 50, channels, 1, 7);
    const Features features{{5}, color, {0.3 * std::sqrt(channels)}};
    const auto exact = filtered(values, features, {FilterMethod::exact, Normalization::after});
    const auto lattice = filtered(values, features, {FilterMethod::lattice, Normalization::after});
    const auto distance_to_exact = [&](const Matrix& other) {
      double sum = 0;
      for (std::size_t i = 0; i < exact.size(); ++i) sum += squared_distance(exact[i], other[i]);
      return std::sqrt(sum);
    };
    EXPECT_LT(distance_to_exact(lattice) / distance_to_exact(rows_of(values)), channels <= 3 ? 0.04 : 0.15)
        << channels;
  }
}

TEST(LatticeFilter, LeavesOutExactlyTheOwnTerm) {
  constexpr int kPoints = 50;
  Image<float> identity(1, kPoints, kPoints);
  for (int i = 0; i < kPoints; ++i) identity(0, i, i) = 1;
  for (const int dimensions : {1, 2, 4, 7}) {
    const auto features = random_image(1, kPoints, dimensions, 12.0F / static_cast<float>(dimensions), 8);
    const FilterOptions options{FilterMethod::lattice, Normalization::none, false};
    const auto expected = normalized(lattice_filter(rows_of(features), rows_of(identity)), options);
    EXPECT_LT(largest_gap(filtered(identity, {.values = features}, options), expected), 1e-5) << dimensions;
  }
}

TEST(GaussianFilter, GivesTheSameBitsAtAnyThreadCount) {
  const auto values = random_image(130, 140, 5, 1, 9);
  const Features features{{9}, values, {0.3}};
  EXPECT_EQ(gaussian_filter({130, 140}, values, features, {}, {.threads = 1}).values,
            gaussian_filter({130, 140}, values, features, {}, {.threads = 4}).values);
}

TEST(GaussianFilter, PicksItsMethodBySize) {
  const auto method = [](int side, double width, bool with_values) {
    const Image<float> image(side, side);
    return gaussian_filter({side, side}, image, {{width}, with_values ? image.view() : ImageView{}}).method;
  };
  EXPECT_EQ(method(70, 3, false), FilterMethod::separable);
  EXPECT_EQ(method(70, 30, false), FilterMethod::lattice);
  EXPECT_EQ(method(20, 3, true), FilterMethod::exact);
  EXPECT_EQ(method(70, 3, true), FilterMethod::lattice);
}

TEST(GaussianFilter, IgnoresPointsWithoutTrust) {
  Image<float> values(1, 9, 1, 2);
  Image<float> trust(1, 9, 1, 1);
  values(0, 4) = 100;
  trust(0, 4) = 0;
  const auto out = filtered(values, {{2}}, {.normalization = Normalization::after, .trust = trust});
  EXPECT_NEAR(out[3][0], 2, 1e-5);
  EXPECT_EQ(out[4][0], 0);
}

TEST(GaussianFilter, NamesWhatIsWrongWithItsInput) {
  Image<float> image(4, 5, 2, 1);
  const auto run = [&](const Features& features, const FilterOptions& options = {}) {
    return [=, &image] { gaussian_filter({4, 5}, image, features, options); };
  };
  EXPECT_THAT(run({}), Refuses("needs features"));
  EXPECT_THAT(run({{0}}), Refuses("position width is 0"));
  EXPECT_THAT(run({{}, image, {1e-10}}), Refuses("times its width"));
  EXPECT_THAT(run({{}, image, {1, 2, 3}}), Refuses("3 feature widths"));
  EXPECT_THAT(run({{1}, image}, {FilterMethod::separable}), Refuses("position alone"));
  image(2, 3, 1) = NAN;
  EXPECT_THAT(run({{1}, image}), Refuses("feature 3 at row 2, column 3"));
  EXPECT_THAT(run({{1}}), Refuses("value at row 2, column 3"));
}

}  // namespace
}  // namespace mendfield::test
