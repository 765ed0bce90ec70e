// One stage at work: features, gate, field and solve. Inference and training run the same `run`. They differ
// only in where the planes between its kernels lie: in windows of a few rows, or whole.
#pragma once

#include <vector>

#include "gated/coarse_misfit.h"
#include "gated/gated_field.h"
#include "gated/multigrid_field.h"

namespace mendfield::gated {

/// What a stage gets from the run that it is part of.
struct Context {
  const LoadedField* field = nullptr;
  const Scene* scene = nullptr;
  MultigridField* multigrid = nullptr;  ///< That of its scale, unless it relaxes.
  bool training = false;                ///< Keep all that a backward pass needs.
  bool uncertainty = false;
};

class Stage {
 public:
  struct Links {
    int index = 0;
    Stage* before = nullptr;
    const StageDescription* next = nullptr;  ///< Null if no stage runs after it.
    /// An earlier stage whose result and state nothing will read again.
    const Stage* spent = nullptr;
  };

  void lay_out(const Context& context, const StageDescription& description, const Links& links);
  /// Finds the pixels that the result depends on. `next`, if there is one, must have done so.
  void select_pixels(const Stage* next);
  /// Returns the solver's iterations.
  int run();

  [[nodiscard]] const StageDescription& description() const { return *description_; }
  [[nodiscard]] const Raster& raster() const { return raster_; }
  [[nodiscard]] const Evidence& evidence() const { return input_.evidence; }
  [[nodiscard]] const PlaneView& result() const { return result_; }
  [[nodiscard]] const PlaneView& error() const { return error_; }

  // Training. The loss adds to the first two gradients, and stages then run backwards from the last.
  void lay_out_gradients();
  [[nodiscard]] const PlaneView& by_result() const { return by_result_; }
  [[nodiscard]] const PlaneView& by_gate() const { return gradients_.activations.back(); }
  /// Only training keeps the gate's outputs.
  [[nodiscard]] PlaneView gate() const {
    return context_.training ? bands_[0].activations.back() : PlaneView{};
  }
  void backward(Address<float> by_weights);

 private:
  /// The planes between the kernels: for one band of rows, or for all.
  struct Planes {
    std::vector<PlaneView> activations;
    PlaneView proposal;
    PlaneView weights;
    PlaneView fluxes;
    PlaneView system;
    std::vector<PlaneView> corrections;  ///< After each step of relaxation.
  };

  [[nodiscard]] Device device() const { return context_.scene->device(); }
  [[nodiscard]] bool relaxes() const { return description_->solver == SolverKind::relaxation; }
  [[nodiscard]] bool enlarges() const {
    return links_.before != nullptr && links_.before->raster_ != raster_;
  }
  [[nodiscard]] bool meets_coarse_misfit() const { return relaxes() && context_.scene->is_coarse(); }
  /// Whether it hands an earlier stage's result to the multigrid of its own scale.
  [[nodiscard]] bool starts_multigrid() const {
    return links_.before != nullptr && links_.before->context_.multigrid != context_.multigrid;
  }
  /// How many rows the edges run ahead of the stage's last kernel.
  [[nodiscard]] int edges_lead() const { return relaxes() ? description_->steps : 1; }
  [[nodiscard]] const Region* region(int activation) const {
    return skips_pixels_ ? &regions_[activation] : nullptr;
  }
  [[nodiscard]] Field field_in(const Planes& planes) const;
  [[nodiscard]] Relax relaxation(const Planes& planes, int step) const;

  void take_planes();
  void take_gate_planes(PlaneStore& store, bool windows, int last_rows, Planes& planes) const;
  void take_field_planes(PlaneStore& store, bool windows, Planes& planes) const;
  void start_estimate() const;
  void run_gate(const Sweep& sweep, const Planes& planes, int lead) const;
  void run_field(const Sweep& sweep, const Planes& planes) const;
  void field_backward(const Sweep& sweep);

  Context context_;
  const StageDescription* description_ = nullptr;
  Links links_;
  Raster raster_;
  StageInput input_;
  CoarseMisfit coarse_misfit_;

  bool in_bands_ = false;
  bool field_in_bands_ = false;
  int band_count_ = 1;
  std::vector<Planes> bands_;
  PlaneStore store_;
  PlaneStore masked_store_{false};  // The next masked gate reads just the pixels that this one wrote.
  PlaneView mask_;
  PlaneView result_;
  PlaneView state_;
  PlaneView error_;

  bool skips_pixels_ = false;
  Region solved_;  // The free pixels and their neighbours.
  Region state_region_;
  std::vector<Region> regions_;

  PlaneStore gradient_store_;
  Planes gradients_;
  InputGradients input_gradients_;
  PlaneView by_result_;
};

}  // namespace mendfield::gated
