#include "gated/relaxation/solver.h"

#include <algorithm>
#include <utility>

#include "core/check.h"
#include "gated/relaxation/coarse_misfit.h"
#include "gated/relaxation/first_guess.h"

namespace mendfield::gated::relaxation {
namespace {

constexpr int kMostSteps = 32;
/// The field of a lower raster is cheaper to hold whole than to compute twice at the bands' ends.
constexpr int kRowsPerStepForBands = 11;

class Relaxation final : public FieldSolver {
 public:
  Evidence prepare(const StagePlace& place, FieldSolver* before) override {
    place_ = place;
    const int halvings = place.description().halvings;
    evidence_ = place.scales->evidence(halvings);
    if (is_coarse()) {
      if (steps() == 0) return evidence_;
      store_.lay_out(device(), [&] {
        misfit_.lay_out(*place.scales, halvings, store_, evidence_);
        evidence_.first_guess = store_.take(place.raster(), place.index == 0 ? 1 : 0);
      });
    } else if (place.index == 0) {
      first_guess_.make(device(), place.raster(), evidence_);
    } else if (!place.starts_scale()) {
      evidence_ = dynamic_cast<Relaxation&>(*before).evidence_;
    }
    return evidence_;
  }

  [[nodiscard]] int lead() const override { return steps(); }
  [[nodiscard]] bool follows_rows() const override {
    return place_.raster().height >= kRowsPerStepForBands * steps();
  }

  void take_planes(PlaneStore& store, int band, bool windows) override {
    if (std::ssize(bands_) <= band) bands_.resize(band + 1);
    take(store, windows, bands_[band]);
  }

  void start(const PlaneView& estimate) override {
    if (!is_coarse() || steps() == 0) return;
    if (place_.index == 0) misfit_.guess(estimate);
    misfit_.measure(estimate);
  }

  void propose(const FieldRows& rows, StageField& field) override {
    field.proposal = bands_[rows.band].proposal;
    rows.sweep.run(Propose{field}, {steps() + 1, rows.region}, {field.proposal});
  }

  void take_rows(const FieldRows& rows, const StageField& field, const PlaneView& result) override {
    const Band& band = bands_[rows.band];
    rows.sweep.run(InvertDiagonal{field}, {steps() - 1, rows.region}, {field.system});
    for (int step = 0; step < steps(); ++step) {
      rows.sweep.run(relaxation(field.weights, field.system, band, step), {steps() - 1 - step, rows.region},
                     {band.corrections[step]});
    }
    rows.sweep.run(Correct{field.input, field.proposal, band.corrections.back(), result});
  }

  void solve(const PlaneView& /*result*/) override { iterations_ += steps(); }
  int take_iterations() override { return static_cast<int>(std::exchange(iterations_, 0)); }

  /// The measurement's weight in the proposal.
  [[nodiscard]] TrustingOutput own_trusting_output() const override {
    const int choice = place_.description().outputs.choice;
    return {choice < 0 ? -1 : choice + kCandidates - 1, kChoiceStart};
  }

  void take_gradient_planes(PlaneStore& store, FieldGradients& gradients) override {
    take(store, false, gradients_);
    gradients.by_proposal = gradients_.proposal;
    if (is_coarse()) misfit_.lay_out_gradients(store, gradients.input);
  }

  void solve_backward(const StageField& field, const PlaneView& /*result*/, const PlaneView& by_result,
                      const FieldGradients& gradients) override {
    const Sweep sweep(device(), place_.raster());
    sweep.run(PassOn{.in = by_result, .out = gradients_.corrections.back()});
    for (int step = steps() - 1; step >= 0; --step) {
      sweep.run(RelaxBackward{relaxation(field.weights, field.system, bands_[0], step),
                              relaxation(gradients.by_weights, gradients.by_system, gradients_, step)});
    }
  }

  void propose_backward(const StageField& field, const FieldGradients& gradients) override {
    Sweep(device(), place_.raster()).run(Backward<Propose>{field, gradients});
  }

  void start_backward(const PlaneView& estimate, const InputGradients& gradients) override {
    if (is_coarse()) misfit_.backward(estimate, gradients);
  }

 private:
  struct Band {
    PlaneView proposal;
    std::vector<PlaneView> corrections;  ///< After each step.
  };

  [[nodiscard]] Device device() const { return place_.scales->device(); }
  [[nodiscard]] bool is_coarse() const { return place_.scales->is_coarse(); }
  [[nodiscard]] int steps() const { return place_.description().steps; }

  void take(PlaneStore& store, bool windows, Band& band) const {
    band.proposal = store.take(place_.raster(), 1, windows ? steps() + 2 : 0);
    band.corrections.resize(steps());
    for (int step = 0; step < steps(); ++step) {
      const bool is_own = step < 3 || windows || place_.training;
      band.corrections[step] =
          is_own ? store.take(place_.raster(), 1, windows ? 3 : 0) : band.corrections[step - 3];
    }
  }

  /// Momentum carries a measurement's pull farther in the same number of steps. The first and the last step
  /// go without, which lets well measured pixels come to rest.
  [[nodiscard]] Relax relaxation(const PlaneView& weights, const PlaneView& system, const Band& band,
                                 int step) const {
    const bool plain = step == 0 || step + 1 == steps();
    const float momentum = plain ? 0 : std::max(0.3F, 1 - 4.5F / static_cast<float>(steps()));
    const auto after = [&](int done) { return done >= 0 ? band.corrections[done] : PlaneView{}; };
    return {weights,         system,     plain ? 1 : 0.9F * (1 + momentum), momentum, after(step - 2),
            after(step - 1), after(step)};
  }

  StagePlace place_;
  Evidence evidence_;
  PlaneStore store_;
  FirstGuess first_guess_;
  CoarseMisfit misfit_;
  std::vector<Band> bands_;
  Band gradients_;
  unsigned iterations_ = 0;
};

void check(const StageDescription& stage, bool coarse, bool logarithmic) {
  require(logarithmic, "relaxation needs logarithmic levels");
  require(!stage.features.has(Feature::block_misfit) || (coarse && stage.solves()),
          "'block_misfit' needs coarse measurements");
  if (!stage.solves()) return;
  require(stage.steps <= kMostSteps, "steps must be a whole number from 2 to {}", kMostSteps);
  require(stage.outputs.choice >= 0 && stage.outputs.trust >= 0, "relaxation needs a choice and a trust");
  require(!stage.features.has(Feature::departure), "relaxation does not supply 'departure'");
}

}  // namespace

const SolverKind kRelaxation{
    .name = "relaxation",
    .make = []() -> std::unique_ptr<FieldSolver> { return std::make_unique<Relaxation>(); },
    .check = check,
    .takes_batches = true,
    .noise_scales_trust = false};

}  // namespace mendfield::gated::relaxation
