// A gated model: its description and its weights.
#pragma once

#include <string>
#include <vector>

#include "core/model_contents.h"
#include "gated/description.h"

namespace mendfield::gated {

struct GatedField {
  static constexpr const char* kKind = "gated";

  /// Random gates whose outputs are zero: a colour-guided, edge-preserving smoother.
  static GatedField untrained(Description description, Random random);
  /// The weights of `start` wherever a stage and a layer of the same name has them, and zeros for the inputs
  /// and outputs that are new. A guided stage that `start` lacks takes those of the stage for pixels in its
  /// place.
  static GatedField regrown(Description description, const GatedField& start, Random random);
  static GatedField from(const ModelContents& contents);
  void store(ModelContents& contents) const;

  /// One layer's weights.
  struct Matrix {
    std::string name;
    Input input = Input::pixels;
    int rows = 0;
    int columns = 0;
    std::size_t first = 0;  ///< In `weights`.

    [[nodiscard]] std::size_t size() const { return std::size_t{1} * rows * columns; }
  };
  /// In the order of `weights`.
  [[nodiscard]] std::vector<Matrix> matrices() const;

  Description description;
  std::vector<float> weights;
};

/// A field's weights where kernels can read them.
class LoadedField {
 public:
  /// `field` must outlive its use. Load it again after its weights change.
  void load(const GatedField& field, Device device, bool for_training = false);

  [[nodiscard]] const Description& description() const { return *description_; }
  [[nodiscard]] Device device() const { return weights_.device(); }
  [[nodiscard]] Address<const float> weights() const { return weights_.address(); }
  /// Given only for training.
  [[nodiscard]] Address<const float> transposed() const { return transposed_.address(); }

 private:
  const Description* description_ = nullptr;
  DeviceBuffer<float> weights_;
  DeviceBuffer<float> transposed_;
  std::vector<float> scratch_;
};

}  // namespace mendfield::gated
