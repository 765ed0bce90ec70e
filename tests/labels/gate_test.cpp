// The gate's gradient through mean field, its blurs, and large images in windows.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "labels/training/patches.h"

namespace mendfield::labels {
namespace {

void in_job(FunctionRef<void(Job&)> work) {
  Summary summary;
  Job::run({}, summary, work);
}

/// Wavy regions of three classes under noise, and soft scores that are three pixels off.
struct Waves {
  Waves(int height, int width) : truth(height, width), photo(height, width), scores(height, width, 3) {
    const auto wave = [](int y, int x, int label) {
      return std::sin(x / (9.0 + label) + label) * std::cos(y / 13.0 - 2 * label);
    };
    Random random(1);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        for (int label = 0; label < 3; ++label) {
          if (wave(y, x, label) > wave(y, x, truth(y, x))) truth(y, x) = label;
          scores(y, x, label) = static_cast<float>(5 * wave(y, x + 3, label));
        }
        photo(y, x) = static_cast<float>(truth(y, x)) + 0.3F * random.normal();
      }
    }
  }

  Image<std::uint8_t> truth;
  Image<float> photo;
  Image<float> scores;
  LabelInputOptions options = {.scores_are = ScoresAre::logits};
};

/// Along a random direction in each group of parameters. Without the lattice the gradient is exact.
void expect_gradient(const LabelSettings& settings, double tolerance) {
  in_job([&](Job& job) {
    const Waves waves(40, 50);
    const ReadExample example(job, {waves.scores, waves.photo, waves.truth, {}, waves.options});
    LabelModel model = {LabelModel::plain(settings).settings, Gate::fresh(Random(2))};
    Gate& gate = *model.gate;
    gate.class_terms = ClassTerms().with_classes(std::array{0, 1, 2});
    gate.weights[gate.weights.size() - 4] = 3;  // The trust's bias, so that it is about a half.
    const Patches patches = cut_patches(example, model, {}, 1, Random(3));
    ASSERT_EQ(patches.size(), 1U);
    const std::array<float, kGateInputs> no_shifts{};
    GateGradient gradient(gate);
    patches[0]->learn(gate, no_shifts, gradient);

    Random random(4);
    const auto check = [&](std::span<float> values, const float* slopes) {
      constexpr float kStep = 2e-3F;
      std::vector<float> direction(values.size());
      // Signs that follow the gradient keep its terms from cancelling. The sizes are random.
      for (std::size_t i = 0; i < values.size(); ++i)
        direction[i] = std::copysign(random.uniform(), slopes[i]);
      const auto loss_after = [&](float step) {
        for (std::size_t i = 0; i < values.size(); ++i) values[i] += step * direction[i];
        GateGradient unused(gate);
        return patches[0]->learn(gate, no_shifts, unused);
      };
      const double above = loss_after(kStep);
      const double difference = (above - loss_after(-2 * kStep)) / (2 * kStep);
      loss_after(kStep);
      EXPECT_NEAR(std::inner_product(direction.begin(), direction.end(), slopes, 0.0) / difference, 1,
                  tolerance);
    };
    for (const nn::Layer& layer : gate.network.layers()) {
      check(std::span(gate.weights).subspan(layer.first_weight, layer.weight_count()),
            &gradient.weights[layer.first_weight]);
    }
    check(gate.class_terms.biases, gradient.biases.data());
    check(gate.class_terms.extra_costs, gradient.extra_costs.data());
  });
}

TEST(GateGradient, EqualsDifferencesThroughTheSmoothingKernel) { expect_gradient({.color_weight = 0}, 0.02); }

TEST(GateGradient, IsNearDifferencesThroughTheLattice) { expect_gradient({.color_weight = 4}, 0.05); }

TEST(WideBlur, IsNearTheGaussian) {
  in_job([](Job& /*job*/) {
    const Waves waves(150, 170);
    const Space space = {gauss::Tiling({150, 170}), {1.5, 1}};
    for (const double width : {0.7, 4.0, 12.0}) {
      const Image<float> found = enlarged(wide_blur(space, width, waves.photo), GridBox::whole(space.grid()));
      const Image<float> exact = gaussian_filter(space.grid(), waves.photo, {space.widths(width)},
                                                 {FilterMethod::separable, Normalization::after})
                                     .values;
      double error = 0;
      for (std::size_t i = 0; i < exact.elements().size(); ++i)
        error += std::abs(found.elements()[i] - exact.elements()[i]);
      EXPECT_LT(error / static_cast<double>(exact.elements().size()), 0.02) << width;
    }
  });
}

TEST(Windows, LeaveNoSeams) {
  in_job([](Job& job) {
    const Waves waves(400, 600);
    const Input input(job, waves.scores, waves.photo, {}, waves.options);
    const LabelModel model = LabelModel::chosen(load_model("gated_crf"), {});
    Refiner cut(input, model, {.iterations = 5, .probabilities = true, .window_bytes = 1 << 20});
    ASSERT_EQ(cut.windows(), 6);
    const LabelResult parts = cut.run([](int /*done*/) {});
    const Image<float> whole = model.solve(cut.read(GridBox::whole(input.grid())), 5, [](int /*done*/) {});
    float largest = 0;
    for (std::size_t i = 0; i < whole.elements().size(); ++i) {
      largest = std::max(largest, std::abs(whole.elements()[i] - parts.probabilities.elements()[i]));
    }
    EXPECT_LT(largest, 0.02);
    EXPECT_EQ(parts.labels, crf::most_probable(parts.probabilities));
  });
}

}  // namespace
}  // namespace mendfield::labels
