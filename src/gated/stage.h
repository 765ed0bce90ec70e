// One stage at work: features, gate, field and solver. Inference and training run the same `run`. They differ
// only in where the planes between its kernels lie: in windows of a few rows, or whole.
#pragma once

#include <vector>

#include "gated/gated_field.h"
#include "gated/solver.h"
#include "gated/stage_regions.h"

namespace mendfield::gated {

class Stage {
 public:
  /// `before` is null at the first stage. With `uncertainty`, the stages keep the error outputs that count.
  void lay_out(const LoadedField& field, const StagePlace& place, Stage* before, bool uncertainty);
  /// Finds the pixels that the result depends on. `next`, if there is one, must have done so.
  void select_pixels(const Stage* next);
  void run();

  [[nodiscard]] const StagePlace& place() const { return place_; }
  [[nodiscard]] const StageDescription& description() const { return place_.description(); }
  [[nodiscard]] const Raster& raster() const { return place_.raster(); }
  [[nodiscard]] const Evidence& evidence() const { return input_.evidence; }
  [[nodiscard]] const PlaneView& result() const { return result_; }
  [[nodiscard]] const PlaneView& error() const { return error_; }
  [[nodiscard]] FieldSolver& solver() const { return *solver_; }

  // Training. The loss adds to the first two gradients, and stages then run backwards from the last.
  void lay_out_gradients();
  [[nodiscard]] const PlaneView& by_result() const { return by_result_; }
  [[nodiscard]] const PlaneView& by_gate() const { return gradients_.by_gate; }
  /// Only training keeps the gate's outputs.
  [[nodiscard]] PlaneView gate() const {
    return place_.training ? bands_[0].activations.back() : PlaneView{};
  }
  void backward(Address<float> by_weights);

 private:
  /// The planes between the kernels, for one band of rows or for all.
  struct Band {
    std::vector<PlaneView> activations;
    StageField field;
  };

  [[nodiscard]] Device device() const { return place_.scales->device(); }
  [[nodiscard]] bool enlarges() const { return before_ != nullptr && before_->raster() != raster(); }
  /// For a stage that refines: the last that does not.
  [[nodiscard]] const Stage& refined() const {
    return place_.starts_refining() ? *before_ : before_->refined();
  }
  /// How many rows the gate's outputs run ahead of the stage's last kernel.
  [[nodiscard]] int gate_lead() const {
    return field_in_bands_ && description().solves() ? solver_->lead() + 1 : 0;
  }

  // stage_layout.cpp
  void take_inputs();
  void take_band(int index);
  void take_outputs(bool uncertainty);
  [[nodiscard]] PlaneView take_lasting(nn::Channels source, int channels, PlaneStore& store) const;

  [[nodiscard]] float least_bend() const;
  void choose_pixels();
  void run_gate(const Sweep& sweep, const Band& band) const;
  void run_field(const Sweep& sweep, int band);

  const LoadedField* field_ = nullptr;
  StagePlace place_;
  const Stage* before_ = nullptr;
  const SolverKind* solver_kind_ = nullptr;
  std::unique_ptr<FieldSolver> solver_;
  StageInput input_;
  StageRegions regions_;

  bool gate_in_bands_ = false;
  bool field_in_bands_ = false;
  int band_count_ = 1;
  std::vector<Band> bands_;
  PlaneStore store_;
  PlaneStore masked_store_{false};  // The next masked gate reads just the pixels that this one wrote.
  PlaneView bends_;
  PlaneView mask_;
  PlaneView result_;
  PlaneView state_;
  PlaneView error_;

  PlaneStore gradient_store_;
  std::vector<PlaneView> by_activations_;
  FieldGradients gradients_;
  PlaneView by_result_;
  PlaneView by_inherited_errors_;
};

}  // namespace mendfield::gated
