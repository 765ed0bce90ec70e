#include "gated/stage.h"

#include <algorithm>

namespace mendfield::gated {

Field Stage::field_in(const Planes& planes) const {
  return {input_,
          description_->outputs,
          planes.activations.back(),
          description_->steps_cut_edges,
          relaxes(),
          relaxes() ? planes.proposal : input_.estimate,
          planes.weights,
          planes.fluxes,
          planes.system};
}

/// Momentum carries a measurement's pull farther in the same number of steps. The first and the last step go
/// without, which lets well measured pixels come to rest.
Relax Stage::relaxation(const Planes& planes, int step) const {
  const bool plain = step == 0 || step + 1 == description_->steps;
  const float momentum = plain ? 0 : std::max(0.3F, 1 - 4.5F / static_cast<float>(description_->steps));
  const auto after = [&](int done) { return done >= 0 ? planes.corrections[done] : PlaneView{}; };
  return {planes.weights,  planes.system, plain ? 1 : 0.9F * (1 + momentum), momentum, after(step - 2),
          after(step - 1), after(step)};
}

int Stage::run() {
  start_estimate();
  const Sweep whole(device(), raster_);
  if (in_bands_) {
    const int lead = field_in_bands_ ? edges_lead() + 1 : 0;
    Sweep::in_bands(
        raster_, band_count_, lead + description_->gate.lead(0),
        [&](const Sweep& sweep, int band) {
          run_gate(sweep, bands_[band], lead);
          if (field_in_bands_) run_field(sweep, bands_[band]);
        },
        region(0));
  } else {
    run_gate(whole, bands_[0], 0);
  }
  if (description_->solver == SolverKind::none) return 0;
  if (!field_in_bands_) run_field(whole, bands_[0]);
  if (relaxes()) return description_->steps;
  const bool is_last = links_.next == nullptr || links_.next->solver == SolverKind::none;
  return context_.multigrid->solve(links_.index, *description_, is_last, result_);
}

void Stage::start_estimate() const {
  const Sweep sweep(device(), raster_);
  if (enlarges()) sweep.run(PassOn{links_.before->result_, true, evidence(), input_.estimate});
  if (starts_multigrid()) context_.multigrid->start_from(input_.estimate);
  if (meets_coarse_misfit()) {
    if (links_.before == nullptr) coarse_misfit_.guess(input_.estimate);
    coarse_misfit_.measure(input_.estimate);
  }
  if (description_->masked && (links_.before == nullptr || links_.before->mask_.first != mask_.first)) {
    sweep.run(MarkNearFree{evidence(), mask_});
  }
  if (description_->solver == SolverKind::none && context_.multigrid != nullptr) {
    context_.multigrid->measure_surroundings(input_.estimate);
  }
}

void Stage::run_gate(const Sweep& sweep, const Planes& planes, int lead) const {
  const StageDescription& stage = *description_;
  const PlaneView& inputs = planes.activations[0];
  const SweepStep first_step{lead + stage.gate.lead(0), region(0)};
  int channel = 0;
  ComputeFeature kernel{{}, input_, {}};
  for (const Feature feature : stage.features) {
    kernel.feature = feature;
    kernel.out = inputs.slice(channel, channels_of(feature));
    if (feature == Feature::like_steps)
      kernel.like_support = inputs.slice(stage.first_channel(Feature::like_support), 2);
    if (feature != Feature::like_support) sweep.run(kernel, first_step, {kernel.out, kernel.like_support});
    channel += channels_of(feature);
  }
  if (links_.before != nullptr && stage.state_inputs > 0) {
    const PlaneView state = inputs.slice(channel, stage.state_inputs);
    sweep.run(PassOn{.in = links_.before->state_, .enlarge = enlarges(), .out = state}, first_step, {state});
  }
  stage.gate.forward(sweep, context_.field->weights(), planes.activations,
                     {lead, skips_pixels_ ? std::span(regions_) : std::span<const Region>(), mask_});

  // What outlasts a window is copied.
  const auto keep = [&](int activation, int first, const PlaneView& kept, const Region& where) {
    const PlaneView source = planes.activations[activation].slice(first, kept.channels);
    if (!kept || kept.first == source.first) return;
    sweep.run(PassOn{.in = source, .out = kept},
              {lead + stage.gate.lead(activation), skips_pixels_ ? &where : nullptr});
  };
  keep(stage.state.activation, stage.state.first, state_, state_region_);
  keep(stage.gate.activations() - 1, stage.outputs.error, error_, solved_);
}

void Stage::run_field(const Sweep& sweep, const Planes& planes) const {
  const Field field = field_in(planes);
  const Region* solved = skips_pixels_ ? &solved_ : nullptr;
  const int lead = edges_lead();
  if (relaxes()) sweep.run(Propose{field}, {lead + 1, solved}, {field.proposal});
  sweep.run(WeighEdges{field}, {lead, solved}, {field.weights, field.fluxes});
  sweep.run(SumForces{field}, {lead - 1, solved}, {field.system});
  if (!relaxes()) {
    return sweep.for_rows({0, solved}, {},
                          [&](const Row& row) { context_.multigrid->take_row(links_.index, field, row); });
  }
  for (int step = 0; step < description_->steps; ++step) {
    sweep.run(relaxation(planes, step), {lead - 1 - step, solved}, {planes.corrections[step]});
  }
  sweep.run(Correct{input_, field.proposal, planes.corrections.back(), result_});
}

void Stage::backward(Address<float> by_weights) {
  const StageDescription& stage = *description_;
  const Sweep sweep(device(), raster_);
  if (stage.solver != SolverKind::none) field_backward(sweep);
  stage.gate.backward(sweep, context_.field->transposed(), bands_[0].activations,
                      {gradients_.activations, by_weights}, mask_);
  // The first estimate is given, and a stage that only predicts errors does not steer the others.
  if (links_.before == nullptr || stage.solver == SolverKind::none) return;

  const PlaneView& by_inputs = gradients_.activations[0];
  int channel = 0;
  for (const Feature feature : stage.features) {
    if (follows_estimate(feature)) {
      sweep.run(
          FeatureBackward{feature, input_, by_inputs.slice(channel, channels_of(feature)), input_gradients_});
    }
    channel += channels_of(feature);
  }
  if (meets_coarse_misfit()) coarse_misfit_.backward(input_.estimate, input_gradients_);
  if (starts_multigrid()) context_.multigrid->start_backward(input_gradients_.by_estimate);
  const Stage& before = *links_.before;
  sweep.run(PassOnBackward{{before.by_result_, enlarges(), evidence(), input_gradients_.by_estimate}});
  const nn::Channels& state = before.description_->state;
  sweep.run(PassOnBackward{
      {.in = before.gradients_.activations[state.activation].slice(state.first, stage.state_inputs),
       .enlarge = enlarges(),
       .out = by_inputs.slice(channel, stage.state_inputs)}});
}

/// The result is the proposal plus a correction, so the gradient by each starts as that by the result.
void Stage::field_backward(const Sweep& sweep) {
  const Field field = field_in(bands_[0]);
  const FieldGradients gradients{input_gradients_, gradients_.activations.back(),
                                 relaxes() ? gradients_.proposal : input_gradients_.by_estimate,
                                 gradients_.weights, gradients_.system};
  sweep.run(PassOn{.in = by_result_, .out = gradients.by_proposal});
  if (relaxes()) {
    sweep.run(PassOn{.in = by_result_, .out = gradients_.corrections.back()});
    for (int step = description_->steps - 1; step >= 0; --step) {
      sweep.run(RelaxBackward{relaxation(bands_[0], step), relaxation(gradients_, step)});
    }
  } else {
    const PlaneView adjoint = gradients_.fluxes.slice(0);  // No kernel needs the gradient by the fluxes.
    context_.multigrid->solve_adjoint(links_.index, *description_, by_result_, adjoint,
                                      gradients.by_proposal);
    sweep.run(SolutionBackward{adjoint, field.proposal, result_, gradients});
  }
  sweep.run(Backward<SumForces>{field, gradients});
  sweep.run(Backward<WeighEdges>{field, gradients});
  if (relaxes()) sweep.run(Backward<Propose>{field, gradients});
}

}  // namespace mendfield::gated
