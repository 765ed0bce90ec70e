// What only C++ can show, and odd input for the sanitizers. tests/python compares with OpenCV.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "mendfield/cloud.h"
#include "support/expect.h"

namespace mendfield {
namespace {

TEST(Registration, DrawsAPlaneExactlyOnEveryInstructionSet) {
  // 1 / z is linear in a pixel's ray, and a quarter turn about the axis only swaps the ray's parts.
  const auto plane = [](double right, double down) { return 1000 / (1 + 0.3 * right - 0.2 * down); };
  Image<float> depth(61, 61);
  for (int y = 0; y < 61; ++y) {
    for (int x = 0; x < 61; ++x) depth(y, x) = plane((x - 30) / 50.0, (y - 30) / 50.0);
  }
  const Pose turn = {{{0, -1, 0, 0}, {1, 0, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  test::for_each_simd_target([&] {
    const Image<float> view = register_depth(depth, {50, 50, 30, 30}, {130, 130, 70, 50, 141, 101}, turn);
    for (int y = 0; y < 101; ++y) {
      for (int x = 0; x < 141; ++x) ASSERT_NEAR(view(y, x), plane((y - 50) / 130.0, (70 - x) / 130.0), 0.2);
    }
  });
}

TEST(Registration, AnyPoseLensAndDepthGiveDepthsAheadOrNothing) {
  std::mt19937 random(1);
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto side = [&] { return 1 + static_cast<int>(random() % 60); };
  const auto any_camera = [&](int height, int width) {
    Intrinsics camera{uniform(10, 80), uniform(10, 80), width / 2.0, height / 2.0, width, height};
    camera.distortion = {uniform(-1, 1), uniform(-1, 1), uniform(-0.05, 0.05), uniform(-0.05, 0.05)};
    camera.distortion_model = static_cast<DistortionModel>(random() % 3);
    return camera;
  };
  const std::array<float, 6> odd_values = {0, -1, NAN, INFINITY, 1e-38F, 3e38F};
  int landed = 0;
  for (int trial = 0; trial < 200; ++trial) {
    Image<float> depth(side(), side());
    for (float& value : depth.elements())
      value = random() % 20 == 0 ? odd_values.at(random() % 6) : uniform(1, 1.02);
    const Intrinsics source = any_camera(depth.height(), depth.width());
    const double turn = uniform(-2, 2);
    const Pose pose = {{{std::cos(turn), 0, std::sin(turn), uniform(-1e-3, 1e-3)},
                        {0, 1, 0, 0},
                        {-std::sin(turn), 0, std::cos(turn), 0},
                        {0, 0, 0, 1}}};
    const Image<float> view = register_depth(depth, source, any_camera(side(), side()), pose, {.scale = 1e3});
    for (const float value : view.elements()) {
      ASSERT_TRUE(std::isnan(value) || (value > 0 && std::isfinite(value)));
      landed += value > 0 ? 1 : 0;
    }
    const Mesh mesh = mesh_of(depth, source);
    for (const auto& corners : mesh.triangles) {
      for (const int corner : corners) ASSERT_TRUE(corner >= 0 && corner < std::ssize(mesh.vertices));
    }
    EXPECT_EQ(normals_of(depth, source).channels(), 3);
  }
  EXPECT_GT(landed, 10000);
}

}  // namespace
}  // namespace mendfield
