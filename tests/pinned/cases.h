// Calls of the released models on generated input, reduced to a few numbers each.
#pragma once

#include <cmath>
#include <filesystem>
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

/// `stored` holds the files of those whose names have other weights now.
inline std::map<std::string, std::vector<float>> released_models_results(
    const std::filesystem::path& stored) {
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
    options.model = model.ends_with("-2") ? load_model(stored / (model + ".safetensors")) : load_model(model);
    options.max_risk = 1;
    options.method = Method::fast;
    options.uncertainty = model != "joint";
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
  Image<float> with_strays = points;
  for (int count = 0; float& value : with_strays.elements())
    value *= value > 0 && ++count % 17 == 0 ? 1.6F : 1;
  Image<float> coarse_with_stray = scene.block_means(4);
  coarse_with_stray(5, 25) *= 0.5F;
  for (const std::string model : {"cascade-2", "pyramid-2"}) {
    complete(model, "holes", scene.with_holes(), scene.color, {});
    complete(model, "no_photo", scene.with_holes(), {}, {.edges = Edges::soft});
    complete(model, "points", points, scene.color, {});
    complete(model, "disparity", points, scene.color, {.kind = DepthKind::disparity});
    complete(model, "noise", noisy, scene.color, {.noise = 0.03});
    complete(model, "strays", with_strays, scene.color, {});
    complete(model, "repair", with_strays, scene.color, {.repair = true});
    complete(model, "coarse", scene.block_means(8), scene.color, {});
    complete(model, "bicubic", scene.block_means(4), scene.color, {.footprint = Footprint::bicubic});
    complete(model, "samples", scene.block_means(8), scene.color, {.footprint = Footprint::point});
    complete(model, "noisy_coarse", coarse_with_hole, scene.color, {.noise = 0.02});
    complete(model, "coarse_repair", coarse_with_stray, scene.color, {.repair = true});
  }
  append_samples(
      restore_image(noisy, {.noise = 0.03, .white = 3, .model = load_model("grey"), .method = Method::fast})
          .image,
      results["grey.noise"]);
  return results;
}

}  // namespace mendfield::test
