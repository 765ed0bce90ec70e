// Shape completion: fills holes in a label image from a set of example masks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mendfield/image.h"
#include "mendfield/model.h"
#include "mendfield/run.h"

namespace mendfield {

inline constexpr int kMaxShapeClasses = 64;

struct ShapeTrainingOptions {
  /// Steps that train the network. By default 200 to 14,000, more for more pixels of masks.
  std::optional<int> steps{};
  /// Holes that are cut to learn how far to believe each vote.
  int holes = 128;
  RunOptions run{};
};

/// `masks` hold whole numbers, with 2 to 64 different values among them. They may differ in size.
TrainingResult train_shapes(std::span<const ImageView> masks, const ShapeTrainingOptions& options = {});

enum class ShapeMethod {
  votes,  ///< Exemplars at three scales and a small network vote, with learned weights.
  paper,  ///< The CRF of Campbell, Subr and Kautz (2013), with no unary.
};

/// The non-parametric pairwise potentials. The paper's symbols are in brackets.
struct PotentialOptions {
  int query_size = 7;          ///< [q] The side of the patches that are looked up: odd, at most 15.
  int patch_size = 61;         ///< [Q] The side of their surroundings: odd, above 3 sigma_w, at most 127.
  double window_sigma = 13;    ///< [sigma_w] In pixels.
  double feature_sigma = 0.1;  ///< [sigma_f]
  /// [w] By default 4 for `paper`. `votes` is the CRF's unary, and its default of 0 skips the CRF.
  std::optional<double> weight{};
  int landmarks = 80;   ///< [c] More than `dimensions`.
  int dimensions = 10;  ///< [p]
  int iterations = 5;
};

struct ShapeOptions {
  ShapeMethod method = ShapeMethod::votes;
  PotentialOptions potentials{};
  /// Whether the result has `probabilities`, whose size is the image's times the classes'.
  bool probabilities = false;
  RunOptions run{};
};

struct ShapeResult {
  Image<std::int32_t> labels;         ///< Known pixels are as they were given.
  Image<float> probabilities;         ///< A channel for each of `classes`.
  std::vector<std::int32_t> classes;  ///< The model's label values, ascending.
  Summary summary;
};

/// Fills the pixels where `missing` is not 0. Without `missing`, it fills those whose value is none of the
/// model's classes, such as grey in a black and white mask.
ShapeResult complete_shape(const ImageView& labels, const ImageView& missing, const Model& model,
                           const ShapeOptions& options = {});

struct DictionaryEntry {
  Image<std::int32_t> patch;  ///< q x q label values.
  std::int64_t occurrences = 0;
  Image<float> surroundings;  ///< Q x Q, with each class's share in a channel.
};

struct ShapeDictionary {
  std::vector<std::int32_t> classes;
  std::int32_t background = 0;  ///< The class that is taken to lie outside an image.
  std::int64_t distinct_patches = 0;
  std::vector<DictionaryEntry> entries;  ///< The commonest patches that hold more than one class.
};

ShapeDictionary dictionary_of(const Model& model, int entries = 32, const PotentialOptions& options = {});

}  // namespace mendfield
