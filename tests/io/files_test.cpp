// What is worth running under the sanitizers. tests/python checks the formats against other programs'
// readers.
#include <cmath>
#include <map>

#include "core/random.h"
#include "fuzz/parsers.h"
#include "io/cloud.h"
#include "io/formats.h"
#include "preview/sheet.h"
#include "support/expect.h"

namespace mendfield {
namespace {

namespace fs = std::filesystem;
using test::Refuses;
using testing::ElementsAre;

fs::path scratch(const std::string& name) { return fs::path(testing::TempDir()) / name; }

Array noise_for(const io::Format& format) {
  Array pixels(format.types.back(), {9, 13, format.channels.empty() ? 2 : format.channels.back()});
  Random random(1);
  for (std::byte& byte : pixels.bytes()) byte = static_cast<std::byte>(random.below(100));
  return pixels;
}

class EveryFormat : public testing::TestWithParam<const char*> {};

TEST_P(EveryFormat, ReadsADamagedFileOrRefusesItByName) {
  const fs::path path = scratch(std::string("damaged.") + GetParam());
  const Bytes whole = io::encode_array(path, noise_for(io::format_of(path)));
  Random random(2);
  int refused = 0;
  for (int trial = 0; trial < 60; ++trial) {
    Bytes bytes = whole;
    const int place = random.below(static_cast<int>(whole.size()));
    trial % 2 == 0 ? bytes.resize(place) : void(bytes[place] ^= std::byte{0x5A});
    write_file(path, bytes);
    try {
      read_photo(path);
    } catch (const InvalidInput& error) {
      EXPECT_THAT(error.what(), testing::StartsWith(path.string() + ": "));
      ++refused;
    }
  }
  EXPECT_GE(refused, 25);
}

INSTANTIATE_TEST_SUITE_P(, EveryFormat, testing::Values("png", "jpg", "tif", "exr", "pfm", "pgm", "npy"));

TEST(Exif, GivesNoOrientationIfItIsCutShort) {
  const std::vector<std::uint8_t> block = {'M', 'M',  0, 42, 0, 0, 0, 8, 0, 1,
                                           1,   0x12, 0, 3,  0, 0, 0, 1, 0, 6};
  EXPECT_EQ(io::exif_orientation(block), 6);
  for (auto end = block.begin(); end != block.end(); ++end) {
    EXPECT_EQ(io::exif_orientation(std::vector(block.begin(), end)), 1);
  }
}

TEST(FuzzCorpus, IsAcceptedOrRefusedAsEachNameSays) {
  const std::map<std::string, void (*)(const Bytes&)> parsers = {{"intrinsics", fuzz::intrinsics},
                                                                 {"model", fuzz::model},
                                                                 {"netpbm", fuzz::netpbm},
                                                                 {"npy", fuzz::npy},
                                                                 {"pfm", fuzz::pfm},
                                                                 {"ply", fuzz::ply},
                                                                 {"nifti", fuzz::nifti},
                                                                 {"pcd", fuzz::pcd}};
  for (const auto& [name, parser] : parsers) {
    for (const fs::path& path : fs::directory_iterator(fs::path(FUZZ_CORPUS) / name)) {
      EXPECT_EQ(fuzz::accepts(parser, read_file(path, 1 << 20)),
                path.filename().string().starts_with("valid"))
          << path;
    }
  }
}

template <class T>
std::vector<T> stored_as(const std::vector<float>& values, const DepthStorage& storage) {
  const fs::path path =
      scratch(std::string(testing::UnitTest::GetInstance()->current_test_info()->name()) + ".png");
  write_depth(path, ImageView::packed(values.data(), 1, static_cast<int>(values.size())), storage);
  const Array stored = read_depth(path);
  return {stored.elements<T>().begin(), stored.elements<T>().end()};
}

TEST(DepthStorage, NeverRoundsAnEstimateToUnknown) {
  const Image<std::uint16_t> source(1, 1);
  const std::vector<float> values = {0.2F, 7.6F, 65535.2F, NAN};
  EXPECT_THAT(stored_as<std::uint16_t>(values, {.source = source}), ElementsAre(1, 8, 65534, 0));
  EXPECT_THAT(stored_as<std::uint16_t>(values, {.source = source, .invalid = {{65535, 8}}}),
              ElementsAre(0, 9, 65534, 65535));
}

TEST(DepthStorage, AnEstimateOutOfRangeBecomesUnknown) {
  const std::vector<float> values = {200, 300, 70000, -3};
  const Image<std::uint16_t> words(1, 1);
  EXPECT_THAT(stored_as<std::uint16_t>(values, {.source = words}), ElementsAre(200, 300, 0, 0));
  EXPECT_THAT(stored_as<std::uint16_t>(values, {.source = words, .invalid = {{7}}}),
              ElementsAre(200, 300, 7, 7));
  EXPECT_THAT(stored_as<std::uint8_t>(values, {.source = Image<std::uint8_t>(1, 1)}),
              ElementsAre(200, 0, 0, 0));
  const Image<float> metres(1, 1, 1, 200);
  EXPECT_THAT(stored_as<std::uint16_t>(values, {.source = metres, .scale = 256}),
              ElementsAre(51200, 0, 0, 0));
  EXPECT_THAT([&] { stored_as<std::uint16_t>(values, {.source = metres, .scale = 1000}); },
              Refuses("200000 does not fit uint16"));
}

TEST(DepthStorage, WhatMeansUnknownStaysUnknown) {
  EXPECT_THAT(stored_as<std::uint16_t>({0, -1, 2}, {.scale = 1000}), ElementsAre(0, 0, 2000));
  const std::array<std::uint16_t, 3> raw = {0, 65535, 9};
  const fs::path path = scratch("raw.png");
  write_depth(path, ImageView::packed(raw.data(), 1, 3));
  const Array stored = read_depth(path);
  EXPECT_TRUE(std::ranges::equal(stored.elements<std::uint16_t>(), std::array{0, 0, 9}));
}

TEST(DepthStorage, NeedsAScaleThatFitsToRoundFloats) {
  EXPECT_THAT([] { stored_as<std::uint16_t>({1.5F}, {}); }, Refuses("--scale"));
  EXPECT_THAT([] { stored_as<std::uint16_t>({80}, {.scale = 1000}); }, Refuses("80000 does not fit uint16"));
  EXPECT_THAT(stored_as<std::uint16_t>({1.5F}, {.scale = 1000}), ElementsAre(1500));
}

TEST(Cloud, DropsUnknownAndDoubtfulPoints) {
  const std::array depth = {1.0F, NAN, 0.0F, 2.0F, 3.0F, 4.0F};
  const std::array stddev = {0.0F, NAN, 0.0F, 0.1F, 0.5F, 0.0F};
  const Image<std::uint16_t> photo(1, 1, 4);
  const CloudOptions options{
      .color = photo, .stddev = ImageView::packed(stddev.data(), 2, 3), .max_stddev = 0.2};
  EXPECT_EQ(io::encode_cloud(ImageView::packed(depth.data(), 2, 3), {2, 2, 1, 0.5}, options, io::Faces::none)
                .summary.points,
            3);
}

TEST(Sheet, DrawsMapsThatAreTinyFlatOrUnknown) {
  for (const float value : {1.0F, NAN, INFINITY}) {
    const Image<float> map(1, 2, 1, value);
    const io::ColorScale scale = io::fit_scale(map, io::Ramp::spectrum);
    const io::Picture sheet = preview::side_by_side(
        std::array{preview::panel_of_values("a title far wider than its panel \xFF", map, scale)});
    const std::uint8_t* middle = &sheet(sheet.height() / 2, sheet.width() / 2);
    EXPECT_EQ((Rgb{middle[0], middle[1], middle[2]}), scale.color(value));
  }
}

}  // namespace
}  // namespace mendfield
