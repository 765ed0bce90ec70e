#include "linear/tiled_map.h"

#include "core/random.h"
#include "support/expect.h"

namespace mendfield::linear {
namespace {

TEST(TiledMap, GivesWhatItsMapGivesAndWritesNothingPastIt) {
  constexpr float kUntouched = 77;
  for (const AxisMap& map :
       {AxisMap::area(1, 3), AxisMap::area(8, 64), AxisMap::area(13, 97), AxisMap::bicubic(21, 50),
        AxisMap::area(13, 97).transposed(), AxisMap::bicubic(9, 40).smoothed(3).transposed()}) {
    Random random(map.inputs());
    std::vector<float> in(map.inputs());
    for (float& value : in) value = random.normal();
    std::vector<float> expected(map.outputs() + kTileWidth, kUntouched);
    std::vector<float> out = expected;
    map.apply(in.data(), expected.data());
    TiledMap(map).apply(in.data(), out.data());
    EXPECT_THAT(out, testing::Pointwise(testing::FloatNear(1e-5F), expected));
  }
}

}  // namespace
}  // namespace mendfield::linear
