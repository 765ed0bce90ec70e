// Where a stage's planes lie.
#include <algorithm>

#include "compute/parallel.h"
#include "gated/stage.h"

namespace mendfield::gated {
namespace {

/// Each band computes some of its neighbours' rows again, so it must be several times as high as those.
constexpr int kRowsPerLead = 4;
/// The field reads the gate's outputs and its own fluxes over this many rows.
constexpr int kRowsRead = 3;

}  // namespace

void Stage::lay_out(const LoadedField& field, const StagePlace& place, Stage* before, bool uncertainty) {
  field_ = &field;
  place_ = place;
  before_ = before;
  if (solver_kind_ != field.description().solver) solver_ = field.description().solver->make();
  solver_kind_ = field.description().solver;
  input_ = {solver_->prepare(place, before != nullptr ? &before->solver() : nullptr), {}, description().ring};

  gate_in_bands_ = device() == Device::cpu && !place.training && raster().images == 1;
  field_in_bands_ = gate_in_bands_ && solver_->follows_rows();
  const int lead = std::max(description().gate.lead(0) + gate_lead(), 1);
  band_count_ = gate_in_bands_ ? std::clamp(raster().height / (kRowsPerLead * lead), 1, thread_count()) : 1;
  if (std::ssize(bands_) < band_count_) bands_.resize(band_count_);
  store_.lay_out(device(), [&] {
    take_inputs();
    for (int band = 0; band < band_count_; ++band) take_band(band);
    take_outputs(uncertainty);
  });
}

void Stage::take_inputs() {
  input_.estimate = before_ == nullptr ? evidence().first_guess
                    : enlarges()       ? store_.take(raster(), 1)
                                       : before_->result_;
  bends_ = place_.starts_refining() ? store_.take(before_->raster(), 1) : PlaneView{};
  const bool inherits_mask = !place_.frees_anew() && before_->mask_;
  mask_ = !description().masked ? PlaneView{} : inherits_mask ? before_->mask_ : store_.take(raster(), 1);
}

/// If the field is not in bands, all bands write the gate's outputs into the planes of the first.
void Stage::take_band(int index) {
  const StageDescription& stage = description();
  const nn::Network& gate = stage.gate;
  const int last = gate.activations() - 1;
  Band& band = bands_[index];
  band.activations.resize(gate.activations());
  for (int k = 0; k < last; ++k)
    band.activations[k] = store_.take(raster(), gate.channels(k), gate_in_bands_ ? gate.window_rows(k) : 0);
  if (index > 0 && !field_in_bands_) {
    band.activations[last] = bands_[0].activations[last];
    return;
  }

  const auto take = [&](int channels, int rows) {
    return store_.take(raster(), channels, field_in_bands_ ? rows : 0);
  };
  band.activations[last] = take(gate.channels(last), kRowsRead);
  if (!stage.solves()) return;
  band.field = {.input = input_,
                .outputs = stage.outputs,
                .gate = band.activations[last],
                .steps_cut_edges = stage.steps_cut_edges,
                .noise_scales_trust = solver_kind_->noise_scales_trust,
                .proposal = input_.estimate,
                .weights = take(4, solver_->lead() + 2),
                .fluxes = take(4, kRowsRead),
                .system = take(2, solver_->lead())};
  solver_->take_planes(store_, index, field_in_bands_);
}

/// The channels themselves if they are whole, and otherwise planes for a copy.
PlaneView Stage::take_lasting(nn::Channels source, int channels, PlaneStore& store) const {
  const PlaneView& activation = bands_[0].activations[source.activation];
  return activation.row_mask < 0 ? activation.slice(source.first, channels) : store.take(raster(), channels);
}

void Stage::take_outputs(bool uncertainty) {
  const StageDescription& stage = description();
  const StageDescription* next = place_.next();
  // Nothing will read the result and the state of the stage before last again.
  const Stage* spent = gate_in_bands_ && before_ != nullptr ? before_->before_ : nullptr;
  if (spent != nullptr && spent->raster() != raster()) spent = nullptr;

  const int state_channels = next != nullptr ? stage.state_channels : 0;
  if (state_channels == 0) {
    state_ = {};
  } else if (spent != nullptr && spent->state_.channels == state_channels &&
             spent->description().masked == stage.masked) {
    state_ = spent->state_;
  } else if (stage.masked && next->masked) {
    masked_store_.lay_out(device(),
                          [&] { state_ = take_lasting(stage.state, state_channels, masked_store_); });
  } else {
    state_ = take_lasting(stage.state, state_channels, store_);
  }
  const bool errors_count = next == nullptr || (stage.least_bend == 0 && next->least_bend > 0);
  error_ = take_lasting({stage.gate.activations() - 1, stage.outputs.error},
                        uncertainty && errors_count ? 2 : 0, store_);
  result_ = !stage.solves() ? input_.estimate : spent != nullptr ? spent->result_ : store_.take(raster(), 1);
}

void Stage::lay_out_gradients() {
  const nn::Network& gate = description().gate;
  by_activations_.resize(gate.activations());
  gradient_store_.lay_out(device(), [&] {
    const auto take = [&](int channels) { return gradient_store_.take(raster(), channels); };
    for (int k = 0; k < gate.activations(); ++k) by_activations_[k] = take(gate.channels(k));
    by_result_ = take(1);
    by_inherited_errors_ = take(error_ && place_.refines() ? 2 : 0);
    const PlaneView by_estimate = take(1);
    gradients_ = {{by_estimate}, by_activations_.back(), by_estimate, take(4), take(2)};
    if (description().solves()) solver_->take_gradient_planes(gradient_store_, gradients_);
  });
  gradient_store_.clear();
}

}  // namespace mendfield::gated
