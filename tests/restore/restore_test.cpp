#include "mendfield/restore.h"

#include "core/elements.h"
#include "mendfield/field.h"
#include "support/depth_scene.h"
#include "support/expect.h"

namespace mendfield {
namespace {

using test::mean_error;
using test::Refuses;

constexpr SamplingOptions kShort{.chains = 2, .sweeps = 6, .max_burn_in = 10};

class RestoreImage : public testing::Test {
 protected:
  const test::DepthScene scene{36, 48};
  const Image<float> clean = read_channel<float>(scene.color);
};

TEST_F(RestoreImage, RemovesNoiseWithErrorBarsOfTheRightSize) {
  Random random(1);
  Image<float> noisy = clean;
  for (float& value : noisy.elements()) value += 20 * random.normal();
  for (const Method method : {Method::fast, Method::mean}) {
    const RestoreResult result = restore_image(noisy, {.noise = 20, .method = method, .sampling = kShort});
    const double error = mean_error(result.image, clean);
    EXPECT_LT(error, 0.55 * mean_error(noisy, clean));
    EXPECT_NEAR(mean_error(result.stddev, Image<float>(36, 48)) / error, 1.2, 0.6);
  }
}

TEST_F(RestoreImage, InpaintsInAnyUnitWithAGuideThatHasHoles) {
  Image<std::uint8_t> missing(36, 48);
  for (int y = 14; y < 18; ++y) std::fill_n(&missing(y, 24), 4, 1);
  Image<float> unit = clean;
  for (float& value : unit.elements()) value /= 255;
  const Image<float> guide = scene.without([](int y, int x) { return y > 12 && y < 16 && x > 20 && x < 26; });
  const RestoreResult result = restore_image(unit, {.missing = missing, .depth = guide, .sampling = kShort});
  EXPECT_EQ(result.summary.figure("white"), 1);
  EXPECT_EQ(mean_error(result.image, unit, [&](int y, int x) { return missing(y, x) == 0; }), 0);
  EXPECT_LT(mean_error(result.image, unit, [&](int y, int x) { return missing(y, x) != 0; }), 0.04);
  EXPECT_GT(result.stddev(15, 25), 0);
}

TEST_F(RestoreImage, NamesWhatIsWrong) {
  EXPECT_THAT([&] { restore_image(scene.color); }, Refuses("must be grey"));
  EXPECT_THAT([&] { restore_image(clean, {.missing = clean}); }, Refuses("no known pixel"));
  EXPECT_THAT([&] { restore_image(clean, {.model = load_model("gated")}); }, Refuses("of kind 'gated'"));
  EXPECT_THAT([&] { restore_image(clean, {.depth = scene.depth, .model = load_model("grey")}); },
              Refuses("depth channel"));
}

TEST(SampleField, DependsOnTheSeedAndHasTheModelsChannels) {
  const auto draw = [](const char* name, std::uint64_t seed) {
    return sample_field(load_model(name), 10, 12, {.sweeps = 5, .run = {.seed = seed}});
  };
  const FieldSample grey = draw("grey", 1);
  EXPECT_TRUE(grey.depth.empty());
  EXPECT_TRUE(grey.intensity == draw("grey", 1).intensity);
  EXPECT_GT(mean_error(grey.intensity, draw("grey", 2).intensity), 0.1);
  EXPECT_EQ(draw("joint", 1).depth.width(), 12);
}

}  // namespace
}  // namespace mendfield
