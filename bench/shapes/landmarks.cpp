// Draws the paper's figure B.1 for one hole: the target distances between landmarks, those in the embedding,
// and how much the embedded ones vary with the draw of landmarks.
//
//   shape_landmarks MODEL MASK OUT.png      The mask's grey pixels are the hole.
#include <fmt/format.h>

#include <cmath>

#include "crf/classes.h"
#include "preview/sheet.h"
#include "shape/potentials.h"
#include "shape/shape_model.h"

namespace mendfield::shape {
namespace {

constexpr int kDraws = 20;
constexpr int kForeground = 1;

Image<float> distances_between(const std::vector<int>& pixels, const Image<float>& features) {
  const int count = static_cast<int>(pixels.size());
  Image<float> distances(count, count);
  for (int i = 0; i < count * count; ++i) {
    const auto feature = [&](int which, int k) {
      return features.row(0)[pixels[which] * features.channels() + k];
    };
    float& distance = distances.elements()[i];
    for (int k = 0; k < features.channels(); ++k)
      distance = std::hypot(distance, feature(i / count, k) - feature(i % count, k));
  }
  return distances;
}

void draw_figure(const ShapeModel& model, const Hole& hole, const std::filesystem::path& output) {
  const PotentialOptions options;
  const auto draw = [&](int seed) {
    return PatchDistances(model.masks, model.dictionary(options.query_size), hole, options, Random(seed));
  };
  const PatchDistances first = draw(0);
  std::vector<int> pixels = first.landmarks();
  const int count = static_cast<int>(pixels.size());
  // Round the hole, so that neighbours are neighbours in the matrix too.
  const Rect window = first.window();
  std::ranges::sort(pixels, {}, [&](int i) {
    return std::atan2(2 * (i / window.width) - window.height, 2 * (i % window.width) - window.width);
  });
  const auto target_from = [&](int a, int b) {
    return first.squared(
        kForeground, std::ranges::find(first.landmarks(), pixels[a]) - first.landmarks().begin())[pixels[b]];
  };
  std::vector<Image<float>> embedded(kDraws);
  for (int seed = 0; seed < kDraws; ++seed) {
    embedded[seed] = distances_between(pixels, draw(seed).embed(kForeground, options.dimensions));
  }

  Image<float> target(count, count);
  Image<float> spread(count, count);
  std::array<double, 3> squares{};
  for (int i = 0; i < count * count; ++i) {
    const int a = i / count;
    const int b = i % count;
    target(a, b) = a == b ? 0 : std::sqrt(std::min(target_from(a, b), target_from(b, a)));
    double mean = 0;
    double variance = 0;
    for (const auto& distances : embedded) mean += distances(a, b) / kDraws;
    for (const auto& distances : embedded) variance += std::pow(distances(a, b) - mean, 2) / (kDraws - 1);
    spread(a, b) = static_cast<float>(std::sqrt(variance));
    squares = {squares[0] + std::pow(target(a, b), 2),
               squares[1] + std::pow(target(a, b) - embedded[0](a, b), 2), squares[2] + variance};
  }
  fmt::print("relative to the target distances: error {:.3f}, spread over {} draws {:.3f}\n",
             std::sqrt(squares[1] / squares[0]), kDraws, std::sqrt(squares[2] / squares[0]));
  const io::ColorScale scale = io::fit_scale(target, io::Ramp::heat);
  const std::array panels = {
      preview::panel_of_values("target", target, scale),
      preview::panel_of_values("embedded", embedded[0], scale),
      preview::panel_of_values("spread", spread, io::fit_scale(spread, io::Ramp::heat))};
  write_image(output, preview::arrange(panels, 3, 3 * count));
}

}  // namespace
}  // namespace mendfield::shape

int main(int argc, char** argv) {
  using namespace mendfield;
  if (argc != 4) {
    fmt::print(stderr, "usage: shape_landmarks MODEL MASK OUT.png\n");
    return 2;
  }
  const Model model = load_model(argv[1]);
  const auto& shapes = shape::ShapeModel::of(model, "the figure");
  const auto canvas = crf::number_classes(read_labels(argv[2]).pixels, shapes.classes, shape::kUnknown);
  const auto pixels = shape::unknown_pixels(canvas);
  require(!pixels.empty(), "the mask has no hole");
  shape::draw_figure(shapes, shape::Hole(canvas, pixels), argv[3]);
}
