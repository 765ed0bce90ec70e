// results.txt holds what commit c89362a gave. Its numbers never change.
#include <fstream>
#include <iterator>
#include <sstream>

#include "pinned/cases.h"
#include "support/expect.h"

namespace mendfield {
namespace {

TEST(ReleasedModels, GiveTheResultsOfTheFirstRelease) {
  const auto results = test::released_models_results();
  std::ifstream file(MENDFIELD_PINNED_RESULTS);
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
