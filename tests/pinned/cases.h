// Calls of each built-in model of the first release on generated input, reduced to a few numbers each.
#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "mendfield/depth.h"
#include "mendfield/restore.h"
#include "support/depth_scene.h"

namespace mendfield::test {

/// Means over a 3x4 grid of blocks, and then single pixels across the disc's edge.
inline void append_samples(const Image<float>& image, std::vector<float>& samples) {
  if (image.empty()) return;
  std::vector<double> sums(12);
  for (int y = 0; y < 96; ++y) {
    for (int x = 0; x < 128; ++x) sums[y / 32 * 4 + x / 32] += image(y, x) / 1024;
  }
  samples.insert(samples.end(), sums.begin(), sums.end());
  for (const int x : {39, 43, 51, 58}) samples.push_back(image(41, x));
}

inline std::map<std::string, std::vector<float>> released_models_results() {
  const DepthScene scene;
  Random random(4);
  Image<float> noisy = scene.depth;
  for (float& value : noisy.elements()) value += 0.03F * random.normal();
  const Image<float> points = scene.without([](int y, int x) { return (y * 7 + x * 3) % 41 != 0; });
  Image<float> coarse_with_hole = scene.block_means(4);
  coarse_with_hole(10, 11) = coarse_with_hole(10, 12) = 0;

  std::map<std::string, std::vector<float>> results;
  const auto complete = [&](const std::string& model, const std::string& name, const ImageView& depth,
                            const ImageView& color, DepthOptions options) {
    options.model = load_model(model);
    options.method = Method::fast;
    options.uncertainty = model == "gated";
    const DepthResult result = complete_depth(depth, color, options);
    append_samples(result.depth, results[model + "." + name]);
    append_samples(result.stddev, results[model + "." + name]);
  };
  for (const std::string model : {"gated", "joint"}) {
    complete(model, "holes", scene.with_holes(), scene.color, {});
    complete(model, "noise", noisy, scene.color, {.noise = 0.03});
    complete(model, "coarse", scene.block_means(8), scene.color, {});
  }
  complete("gated", "no_photo", scene.with_holes(), {}, {});
  complete("gated", "points", points, scene.color, {});
  complete("gated", "disparity", points, scene.color, {.kind = DepthKind::disparity});
  complete("gated", "bicubic", scene.block_means(4), scene.color, {.footprint = Footprint::bicubic});
  complete("gated", "noisy_coarse", coarse_with_hole, scene.color, {.noise = 0.02});
  append_samples(
      restore_image(noisy, {.noise = 0.03, .white = 3, .model = load_model("grey"), .method = Method::fast})
          .image,
      results["grey.noise"]);
  return results;
}

}  // namespace mendfield::test
