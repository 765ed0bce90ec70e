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
inline constexpr double kLeastShapeScale = 0.25;
inline constexpr double kMostShapeScale = 64;
/// The built-in general model.
inline constexpr const char* kDefaultShapeModel = "shapes";

struct ShapeTrainingOptions {
  /// Steps that train the network. By default 200 to 14,000, more for more pixels of masks.
  std::optional<int> steps{};
  /// Holes that are cut to learn how far to believe each vote.
  int holes = 128;
  RunOptions run{};
  /// Learns shapes as such from masks of two classes, for label images of any classes. The model's network
  /// votes alone, so it keeps only its first few masks.
  bool general = false;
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
  /// How many times larger the shapes are than the model's. By default trials on known pixels find it.
  std::optional<double> scale{};
};

struct ShapeResult {
  Image<std::int32_t> labels;         ///< Known pixels are as they were given.
  Image<float> probabilities;         ///< A channel for each of `classes`.
  std::vector<std::int32_t> classes;  ///< Ascending: the model's or, if it is general, the mask's.
  Summary summary;
};

/// Fills the pixels where `missing` is not 0. Without `missing`, it fills those whose value is none of the
/// model's classes, such as grey in a black and white mask.
ShapeResult complete_shape(const ImageView& labels, const ImageView& missing, const Model& model,
                           const ShapeOptions& options = {});

/// With the built-in general model, which takes the classes of the known pixels. Without `missing`, it fills
/// NaN, or grey in a black and white mask.
ShapeResult complete_shape(const ImageView& labels, const ImageView& missing,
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
