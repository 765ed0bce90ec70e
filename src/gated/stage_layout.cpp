// Where a stage's planes lie, and which of their pixels it computes.
#include <algorithm>

#include "compute/parallel.h"
#include "gated/stage.h"

namespace mendfield::gated {
namespace {

/// Each band computes some of its neighbours' rows again, so it must be several times as high as those.
constexpr int kRowsPerLead = 4;
/// The field of a lower raster is cheaper to hold whole than to compute twice at the bands' ends.
constexpr int kRowsPerStepForBandedField = 11;

}  // namespace

void Stage::lay_out(const Context& context, const StageDescription& description, const Links& links) {
  context_ = context;
  description_ = &description;
  links_ = links;
  raster_ = context.scene->raster(description.halvings);
  in_bands_ = device() == Device::cpu && !context.training && raster_.images == 1;
  field_in_bands_ = in_bands_ && description.solver != SolverKind::none &&
                    (!relaxes() || raster_.height >= kRowsPerStepForBandedField * description.steps);
  skips_pixels_ = in_bands_ && context.scene->has_fixed_pixels();
  const int lead = description.gate.lead(0) + (field_in_bands_ ? edges_lead() + 1 : 0);
  band_count_ =
      in_bands_ ? std::clamp(raster_.height / (kRowsPerLead * std::max(lead, 1)), 1, thread_count()) : 1;
  if (std::ssize(bands_) < band_count_) bands_.resize(band_count_);
  store_.lay_out(device(), [&] { take_planes(); });
}

void Stage::take_planes() {
  const StageDescription& stage = *description_;
  const Scene& scene = *context_.scene;
  input_ = {context_.multigrid != nullptr ? context_.multigrid->evidence() : scene.evidence(stage.halvings),
            {},
            stage.ring};
  if (meets_coarse_misfit()) coarse_misfit_.lay_out(scene, stage.halvings, store_, input_.evidence);
  if (enlarges() || (links_.before == nullptr && meets_coarse_misfit())) {
    input_.estimate = store_.take(raster_, 1);
  } else {
    input_.estimate = links_.before != nullptr ? links_.before->result_ : evidence().first_guess;
  }
  const bool inherits_mask = links_.before != nullptr && !enlarges() && links_.before->description_->masked;
  mask_ = !stage.masked ? PlaneView{} : inherits_mask ? links_.before->mask_ : store_.take(raster_, 1);

  for (int band = 0; band < band_count_; ++band) {
    Planes& planes = bands_[band];
    const bool shares_outputs = band > 0 && !field_in_bands_ && stage.solver != SolverKind::none;
    // The field reads the outputs over three rows.
    take_gate_planes(store_, in_bands_,
                     shares_outputs                                  ? -1
                     : field_in_bands_                               ? 3
                     : stage.solver == SolverKind::none && in_bands_ ? 1
                                                                     : 0,
                     planes);
    if (shares_outputs) planes.activations.back() = bands_[0].activations.back();
    if (band == 0 || field_in_bands_) take_field_planes(store_, field_in_bands_, planes);
  }

  // What later stages read must be whole.
  const Stage* spent =
      in_bands_ && links_.spent != nullptr && links_.spent->raster_ == raster_ ? links_.spent : nullptr;
  const auto outlast = [&](int activation, int first, int channels, PlaneStore& store) {
    const PlaneView& source = bands_[0].activations[activation];
    return source.row_mask < 0 ? source.slice(first, channels) : store.take(raster_, channels);
  };
  const int state_channels = links_.next != nullptr ? stage.state_channels : 0;
  const auto take_state = [&](PlaneStore& store) {
    state_ = outlast(stage.state.activation, stage.state.first, state_channels, store);
  };
  if (spent != nullptr && state_channels > 0 && spent->description_->state_channels == state_channels &&
      spent->description_->masked == stage.masked) {
    state_ = spent->state_;
  } else if (stage.masked && state_channels > 0 && links_.next->masked &&
             links_.next->halvings == stage.halvings) {
    masked_store_.lay_out(device(), [&] { take_state(masked_store_); });
  } else {
    take_state(store_);
  }
  error_ = outlast(stage.gate.activations() - 1, stage.outputs.error,
                   context_.uncertainty && links_.next == nullptr ? 2 : 0, store_);
  result_ = stage.solver == SolverKind::none ? input_.estimate
            : spent != nullptr               ? spent->result_
                                             : store_.take(raster_, 1);
}

/// `last_rows` is the window of the outputs: 0 holds them whole, and -1 leaves them out.
void Stage::take_gate_planes(PlaneStore& store, bool windows, int last_rows, Planes& planes) const {
  const nn::Network& gate = description_->gate;
  const int last = gate.activations() - 1;
  planes.activations.resize(gate.activations());
  for (int k = 0; k < last; ++k)
    planes.activations[k] = store.take(raster_, gate.channels(k), windows ? gate.window_rows(k) : 0);
  if (last_rows >= 0) planes.activations[last] = store.take(raster_, gate.channels(last), last_rows);
}

void Stage::take_field_planes(PlaneStore& store, bool windows, Planes& planes) const {
  if (description_->solver == SolverKind::none) return;
  const auto take = [&](int channels, int rows) { return store.take(raster_, channels, windows ? rows : 0); };
  planes.proposal = take(relaxes() ? 1 : 0, edges_lead() + 2);
  planes.weights = take(4, edges_lead() + 2);
  planes.fluxes = take(4, 3);
  planes.system = take(2, edges_lead());
  planes.corrections.resize(relaxes() ? description_->steps : 0);
  for (std::size_t step = 0; step < planes.corrections.size(); ++step) {
    planes.corrections[step] =
        step < 3 || windows || context_.training ? take(1, 3) : planes.corrections[step - 3];
  }
}

void Stage::lay_out_gradients() {
  gradient_store_.lay_out(device(), [&] {
    take_gate_planes(gradient_store_, false, 0, gradients_);
    take_field_planes(gradient_store_, false, gradients_);
    by_result_ = gradient_store_.take(raster_, 1);
    input_gradients_ = {gradient_store_.take(raster_, 1), {}, {}};
    if (meets_coarse_misfit()) coarse_misfit_.lay_out_gradients(gradient_store_, input_gradients_);
  });
  gradient_store_.clear();
}

void Stage::select_pixels(const Stage* next) {
  if (!skips_pixels_) return;
  const StageDescription& stage = *description_;
  const std::vector<nn::Layer>& layers = stage.gate.layers();
  regions_.resize(stage.gate.activations());
  if (next != nullptr && next->raster_ == raster_) {
    solved_ = next->solved_;
  } else {
    state_region_.select_below(raster_, evidence().coverage, 1);
    solved_.grow(state_region_, 1);
  }
  state_region_ = solved_;
  if (stage.masked) {
    std::ranges::fill(regions_, solved_);
    return;
  }
  if (next != nullptr && next->raster_ == raster_) state_region_ = next->regions_[0];
  if (next != nullptr && next->raster_ != raster_) {
    regions_[0].halve(next->regions_[0]);
    state_region_.grow(regions_[0], 1);
  }
  regions_.back() = solved_;
  for (std::size_t k = layers.size(); k > 0; --k) {
    if (stage.state.activation == static_cast<int>(k)) regions_[k].add(state_region_);
    regions_[k - 1].grow(regions_[k], layers[k - 1].reach());
  }
}

}  // namespace mendfield::gated
