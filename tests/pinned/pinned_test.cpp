// results.txt holds what each model gave in its release: format 1 at commit c89362a, and format 2 at 1ea6f8c.
// Its numbers never change.
#include <fstream>
#include <iterator>
#include <sstream>

#include "pinned/cases.h"
#include "support/expect.h"

namespace mendfield {
namespace {

const std::filesystem::path kFolder = MENDFIELD_PINNED;

TEST(ReleasedModels, GiveTheResultsOfTheirRelease) {
  const auto results = test::released_models_results(kFolder / "fixtures");
  std::ifstream file(kFolder / "results.txt");
  std::size_t cases = 0;
  for (std::string name, line; file >> name && std::getline(file, line); ++cases) {
    std::istringstream numbers(line);
    const std::vector<float> pinned(std::istream_iterator<float>(numbers), {});
    // Half a millimetre, in a scene that is 3 m deep.
    EXPECT_THAT(results.at(name), testing::Pointwise(testing::FloatNear(5e-4F), pinned)) << name;
  }
  EXPECT_EQ(cases, results.size());
}

}  // namespace
}  // namespace mendfield
