#include "nn/product.h"

#include "support/expect.h"
#include "support/gaussian_reference.h"

namespace mendfield::nn {
namespace {

TEST(AddProduct, MatchesThePlainProduct) {
  constexpr int kColumns = 112;  // Strips of every width.
  for (const int rows : {3, 14, 19}) {
    const auto a = test::random_image(1, rows, 7, 1, 1);
    const auto b = test::random_image(1, 7, kColumns, 1, 2);
    const auto expected = test::product(test::rows_of(a), test::rows_of(b));
    Image<float> flipped(7, rows);
    for (int i = 0; i < 7 * rows; ++i) flipped(i % 7, i / 7) = a.elements()[i];
    const auto tall = MatrixLayout::packed(rows, 7);
    const auto wide = MatrixLayout::packed(7, rows);
    for (const auto& left : {tall.read(a.row(0)), wide.read(flipped.row(0)).transposed()}) {
      test::for_each_simd_target([&] {
        Image<float> sums(1, rows, kColumns);
        add_product(left, MatrixLayout::packed(7, kColumns).read(b.row(0)),
                    MatrixLayout::packed(rows, kColumns).write(sums.row(0)));
        EXPECT_LT(test::largest_gap(test::rows_of(sums), expected), 1e-5);
      });
    }
  }
}

}  // namespace
}  // namespace mendfield::nn
