// A model of kind "shapes". Its file holds the masks and what was learned; the search indices are built
// from the masks when they are first needed.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/model_contents.h"
#include "shape/dictionary.h"
#include "shape/thickness.h"
#include "shape/vote_weights.h"

namespace mendfield::shape {

class ShapeModel {
 public:
  /// Throws InvalidInput, naming `job`, unless the model is a sound one of this kind.
  static const ShapeModel& of(const Model& model, std::string_view job);
  static ShapeModel from(const ModelContents& contents);
  static void store(ModelContents& contents, std::span<const std::int32_t> classes, const MaskSet& masks,
                    const HoleNetwork& network, const VoteWeights& weights);

  [[nodiscard]] const Exemplars& exemplars() const;
  [[nodiscard]] const Dictionary& dictionary(int query_size) const;

  std::vector<std::int32_t> classes;
  MaskSet masks;
  HoleNetwork network;
  VoteWeights vote_weights{};
  ThicknessRange thickness;
  bool general = false;  ///< Whether it is for any classes. Its own two are then the ground and the shape.

 private:
  struct Indices {
    std::mutex mutex;
    std::optional<Exemplars> exemplars;
    std::map<int, Dictionary> dictionaries;
  };

  ShapeModel(std::vector<std::int32_t> class_values, std::vector<Canvas> canvases);

  std::unique_ptr<Indices> indices_ = std::make_unique<Indices>();
};

}  // namespace mendfield::shape
