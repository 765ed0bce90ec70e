// What must hold for every input. A failure prints the smallest case that RapidCheck found.
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <cmath>
#include <sstream>

#include "core/random.h"
#include "io/formats.h"
#include "mendfield/depth.h"

namespace mendfield {
namespace {

/// With a fixed seed, so that every run tries the same cases.
template <class Property>
void check(int cases, const Property& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  rc::detail::TestListenerAdapter silent;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters, silent);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

int between(int low, int high) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1)); }

struct Frame {
  Image<float> depth;
  Image<std::uint8_t> color;
  DepthOptions options;
};

/// Two noisy, slanted surfaces from 1 to 4 units away, with any share of holes and at least one measurement.
Frame any_frame() {
  const int height = between(1, 40);
  const int width = between(1, 40);
  const int edge = between(0, width);
  const float holes = static_cast<float>(between(0, 99)) / 100;
  Random random(between(0, 1000));
  Frame frame{{height, width}, {height, width, 3}, {.max_risk = 1}};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const float depth = (x < edge ? 1.0F : 3.0F) + 0.02F * static_cast<float>(y) + random.uniform(0, 0.02F);
      frame.depth(y, x) = x + y > 0 && random.chance(holes) ? 0 : depth;
      for (int c = 0; c < 3; ++c) frame.color(y, x, c) = (x < edge ? 60 : 180) + random.below(20);
    }
  }
  if (between(0, 1) == 1) frame.color = {};
  if (between(0, 1) == 1) frame.options.kind = DepthKind::disparity;
  if (between(0, 3) == 3 && std::min(height, width) >= 3) {  // Its filters are 3x3.
    frame.options.model = load_model("joint");
    frame.options.method = Method::fast;
  }
  return frame;
}

TEST(Property, MeasuredPixelsAreKeptAndAllOthersFilled) {
  check(40, [] {
    const auto [depth, color, options] = any_frame();
    const DepthResult result = complete_depth(depth, color, options);
    for (std::size_t i = 0; i < depth.elements().size(); ++i) {
      const float given = depth.elements()[i];
      const float found = result.depth.elements()[i];
      RC_ASSERT((result.filled.elements()[i] == 1) == (given == 0));
      RC_ASSERT(found > 0 && std::isfinite(found));
      if (given != 0) RC_ASSERT(found == given);
    }
  });
}

TEST(Property, ALimitOnTheRiskRemovesTheRiskyEstimatesAndChangesNoOther) {
  check(30, [] {
    auto [depth, color, options] = any_frame();
    options.uncertainty = true;
    const DepthResult whole = complete_depth(depth, color, options);
    options.max_risk = between(0, 50) / 100.0;
    const DepthResult safe = complete_depth(depth, color, options);
    for (std::size_t i = 0; i < depth.elements().size(); ++i) {
      const float risk = whole.risk.elements()[i];
      const float found = safe.depth.elements()[i];
      RC_ASSERT(risk >= 0 && risk <= 1);
      const bool risky = risk > static_cast<float>(options.max_risk);
      RC_ASSERT(std::isnan(found) == risky);
      if (!risky) RC_ASSERT(found == whole.depth.elements()[i]);
    }
  });
}

TEST(Property, TheUnitDoesNotMatter) {
  check(30, [] {
    const auto [depth, color, options] = any_frame();
    const float unit = *rc::gen::element(1e-3F, 0.3F, 1000.0F, 5000.0F);
    Image<float> scaled = depth;
    for (float& value : scaled.elements()) value *= unit;
    const DepthResult plain = complete_depth(depth, color, options);
    const DepthResult other = complete_depth(scaled, color, options);
    for (std::size_t i = 0; i < depth.elements().size(); ++i) {
      RC_ASSERT(std::abs(other.depth.elements()[i] / unit / plain.depth.elements()[i] - 1) < 0.005F);
    }
  });
}

TEST(Property, FilesGiveBackEveryBit) {
  check(200, [] {
    const std::filesystem::path path = testing::TempDir() + "round_trip." +
                                       *rc::gen::element("png", "tif", "exr", "pfm", "npy", "pgm", "ppm");
    const io::Format& format = io::format_of(path);
    std::vector<std::int64_t> shape = {between(1, 70), between(1, 20)};
    const int channels = format.channels.empty() ? between(1, 4) : *rc::gen::elementOf(format.channels);
    if (channels > 1) shape.push_back(channels);
    Array pixels(*rc::gen::elementOf(format.types), shape);
    Random random(between(0, 1000));
    for (std::byte& byte : pixels.bytes()) byte = static_cast<std::byte>(random.bits());
    write_array(path, pixels);
    RC_ASSERT(read_image_file(path).pixels == pixels);
  });
}

}  // namespace
}  // namespace mendfield
