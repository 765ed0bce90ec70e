#include <cmath>
#include <filesystem>

#include "core/model_contents.h"
#include "support/expect.h"

namespace mendfield {
namespace {

using test::Refuses;

Model small_model(float last = 6) {
  auto contents = std::make_shared<ModelContents>("field");
  contents->settings["steps"] = "12";
  contents->put<float>("filters", {2, 3}, std::vector<float>{1, 2, 3, 4, 5, last});
  contents->put<std::uint8_t>("flags", {1}, std::vector<std::uint8_t>{7});
  return Model(contents);
}

TEST(Model, ComesBackWholeFromAFile) {
  const auto path = std::filesystem::path(testing::TempDir()) / "small.safetensors";
  small_model().save(path);
  const Model model = load_model(path);
  EXPECT_EQ(model.kind(), "field");
  EXPECT_EQ(model.settings(), small_model().settings());
  EXPECT_THAT(model.contents().get<float>("filters", {-1, 3}), testing::ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(model.contents().get<std::uint8_t>("flags", {1}), testing::ElementsAre(7));
}

TEST(Model, RefusesEveryTruncation) {
  const auto bytes = small_model().to_bytes();
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(Model::from_bytes(std::span(bytes).first(size)), InvalidInput) << size;
  }
}

TEST(Model, RefusesANewerFormat) {
  auto bytes = small_model().to_bytes();
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const std::string_view key = R"("mendfield_format":")";
  bytes[text.find(key) + key.size()] = std::byte{'9'};
  EXPECT_THAT([&] { Model::from_bytes(bytes); }, Refuses("upgrade mendfield"));
}

TEST(Model, NamesWhatIsWrongWithAnArray) {
  EXPECT_THAT([] { return small_model().contents().get<float>("filters", {3, 2}); }, Refuses("shape (2x3)"));
  EXPECT_THAT([] { return small_model().contents().get<float>("other", {1}); }, Refuses("no array 'other'"));
  EXPECT_THAT([] { return small_model(NAN).contents().get<float>("filters", {2, 3}); }, Refuses("NaN"));
}

TEST(Model, TellsAMisspeltNameFromAMissingFile) {
  EXPECT_THAT([] { load_model("jiont"); }, Refuses("neither a file nor a built-in model"));
  EXPECT_THROW(load_model("no/such/model.safetensors"), FileError);
  EXPECT_THROW(small_model().save("no/such/folder/model.safetensors"), FileError);
}

}  // namespace
}  // namespace mendfield
