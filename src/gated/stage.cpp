#include "gated/stage.h"

#include <algorithm>
#include <cmath>

namespace mendfield::gated {

void Stage::select_pixels(const Stage* next) {
  if (!gate_in_bands_ || !place_.scales->has_fixed_pixels()) return regions_.select_all();
  regions_.select(description(), raster(), evidence().coverage, next != nullptr ? &next->regions_ : nullptr);
}

/// The finer that coarse measurements are, the fainter are the details that they show.
float Stage::least_bend() const {
  constexpr float kLog2UsualRatio = 3;
  const float halvings = place_.scales->is_coarse() ? kLog2UsualRatio - evidence().log2_ratio : 0;
  return description().least_bend * std::exp2(-std::max(halvings, 0.0F));
}

/// Those that may move, and those whose gate runs.
void Stage::choose_pixels() {
  const Sweep whole(device(), raster());
  if (bends_) {
    const bool frees_rims =
        description().frees_rims && place_.scales->has_fixed_pixels() && !place_.scales->conditions().metric;
    Sweep(device(), before_->raster())
        .run(MeasureBends{before_->evidence(), before_->result_, frees_rims, bends_});
    whole.run(HoldSmooth{bends_, enlarges(), least_bend(), evidence()});
  }
  if (mask_ && (before_ == nullptr || before_->mask_.first != mask_.first))
    whole.run(MarkNearFree{evidence(), mask_});
  if (place_.refines() && gate_in_bands_)
    regions_.select(description(), raster(), evidence().held, bends_ ? nullptr : &before_->regions_);
}

void Stage::run() {
  const Sweep whole(device(), raster());
  if (enlarges()) whole.run(PassOn{before_->result_, true, evidence(), input_.estimate});
  choose_pixels();
  solver_->start(input_.estimate);

  const bool solves = description().solves();
  if (gate_in_bands_) {
    const auto chain = [&](const Sweep& sweep, int band) {
      run_gate(sweep, bands_[band]);
      if (solves && field_in_bands_) run_field(sweep, band);
    };
    Sweep::in_bands(raster(), band_count_, gate_lead() + description().gate.lead(0), chain,
                    regions_.features());
  } else {
    run_gate(whole, bands_[0]);
  }
  if (error_ && place_.refines())
    whole.run(InheritErrors{refined().error_, refined().raster() != raster(), mask_, error_});
  if (!solves) return;
  if (!field_in_bands_) run_field(whole, 0);
  solver_->solve(result_);
}

void Stage::run_gate(const Sweep& sweep, const Band& band) const {
  const StageDescription& stage = description();
  const int lead = gate_lead();
  const SweepStep first_step{lead + stage.gate.lead(0), regions_.features()};
  const PlaneView features = band.activations[0].slice(0, stage.features.channels);
  if (features) sweep.run(ComputeFeatures{input_, stage.features, features}, first_step, {features});
  if (before_ != nullptr && stage.state_inputs > 0) {
    const PlaneView state = band.activations[0].slice(stage.features.channels, stage.state_inputs);
    sweep.run(PassOn{.in = before_->state_, .enlarge = enlarges(), .out = state}, first_step, {state});
  }
  stage.gate.forward(sweep, field_->weights(), band.activations, {lead, regions_.activations(), mask_});

  // What outlasts a window is copied.
  const auto keep = [&](int activation, int first, const PlaneView& kept, const Region* where) {
    const PlaneView source = band.activations[activation].slice(first, kept.channels);
    if (!kept || kept.first == source.first) return;
    sweep.run(PassOn{.in = source, .out = kept}, {lead + stage.gate.lead(activation), where});
  };
  keep(stage.state.activation, stage.state.first, state_, regions_.state());
  keep(stage.gate.activations() - 1, stage.outputs.error, error_, regions_.solved());
}

void Stage::run_field(const Sweep& sweep, int band) {
  StageField& field = bands_[band].field;
  const FieldRows rows{sweep, band, regions_.solved()};
  solver_->propose(rows, field);
  sweep.run(WeighEdges{field}, {solver_->lead(), rows.region}, {field.weights, field.fluxes});
  sweep.run(SumForces{field}, {solver_->lead() - 1, rows.region}, {field.system});
  solver_->take_rows(rows, field, result_);
}

void Stage::backward(Address<float> by_weights) {
  const StageDescription& stage = description();
  const Sweep sweep(device(), raster());
  if (by_inherited_errors_) {
    sweep.run(InheritErrorsBackward{mask_, by_gate().slice(stage.outputs.error, 2), by_inherited_errors_});
    sweep.run(PassOnBackward{{.in = refined().by_gate().slice(refined().description().outputs.error, 2),
                              .enlarge = refined().raster() != raster(),
                              .out = by_inherited_errors_}});
  }
  if (stage.solves()) {
    // The result is the proposal plus a correction, so the gradient by each starts as that by the result.
    const StageField& field = bands_[0].field;
    solver_->finish_backward(by_result_);
    sweep.run(PassOn{.in = by_result_, .out = gradients_.by_proposal});
    solver_->solve_backward(field, result_, by_result_, gradients_);
    sweep.run(Backward<SumForces>{field, gradients_});
    sweep.run(Backward<WeighEdges>{field, gradients_});
    solver_->propose_backward(field, gradients_);
  }
  stage.gate.backward(sweep, field_->transposed(), bands_[0].activations, {by_activations_, by_weights},
                      mask_);
  // The first estimate is given, and a stage that only predicts errors does not steer the others.
  if (before_ == nullptr || !stage.solves()) return;

  const PlaneView& by_inputs = by_activations_[0];
  for (int i = 0; i < stage.features.count; ++i) {
    const Feature feature = stage.features.features.at(i);
    const PlaneView by_feature = by_inputs.slice(stage.features.first_channels.at(i), channels_of(feature));
    if (follows_estimate(feature)) sweep.run(FeatureBackward{feature, input_, by_feature, gradients_.input});
  }
  solver_->start_backward(input_.estimate, gradients_.input);
  sweep.run(PassOnBackward{{before_->by_result_, enlarges(), evidence(), gradients_.input.by_estimate}});
  const nn::Channels& state = before_->description().state;
  sweep.run(
      PassOnBackward{{.in = before_->by_activations_[state.activation].slice(state.first, stage.state_inputs),
                      .enlarge = enlarges(),
                      .out = by_inputs.slice(stage.features.channels, stage.state_inputs)}});
}

}  // namespace mendfield::gated
