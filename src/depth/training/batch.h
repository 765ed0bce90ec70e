// Training's input: crops as sensors would give them, beside their truth.
#pragma once

#include <optional>
#include <vector>

#include "depth/training/scene_bank.h"
#include "gated/executor.h"

namespace mendfield::depth {

/// The one kind of values that a pipeline takes, unless it takes both.
std::optional<DepthKind> kind_for(const gated::Description& model, gated::Input input);

class Batch {
 public:
  /// What all crops of a batch share.
  struct Form {
    int crop_size = 0;
    int measured_size = 0;  ///< Smaller if the measurements are coarse.
    linear::FootprintShape footprint = linear::FootprintShape::area;
    bool has_guess = false;
    bool repairs = false;  ///< Every crop is for the stages that only repair.
    std::optional<DepthKind> kind{};

    static Form draw(int crop_size, const gated::Description& model, gated::Input input, Random random);
  };

  /// Draws crop i with `random.fork(first + i)`, so batches of any size give the same crops.
  void draw(const SceneBank& bank, const gated::Description& model, const Form& form, int count,
            const Random& random, int first = 0);

  [[nodiscard]] gated::Frames frames() const;
  [[nodiscard]] gated::Truth truth() const { return {truth_, cost_}; }

 private:
  void draw_crop(const SceneBank& bank, const gated::Description& model, int index, Random random);

  Form form_;
  std::vector<gated::Conditions> conditions_;
  Image<float> values_;
  Image<float> noise_;
  Image<float> confidence_;
  Image<std::uint8_t> photo_;
  Image<float> guess_;
  Image<float> truth_;
  Image<float> cost_;
};

}  // namespace mendfield::depth
