#include "gated/executor.h"

#include <algorithm>

#include "compute/parallel.h"

namespace mendfield::gated {
namespace {

/// Earlier stages mostly serve the last one, but a little loss of their own keeps them stable.
constexpr float kEarlierStageShare = 0.05F;

}  // namespace

std::span<const StageDescription> stages_for(const Description& description, Offset size,
                                             Offset measured_size, const Conditions& conditions,
                                             bool has_guess, bool uncertainty) {
  std::span stages(description.pipeline(description.input_for(conditions, size != measured_size, has_guess)));
  const auto is_too_small = [&](int halvings, int Offset::*axis) {
    return static_cast<double>(size.*axis >> halvings) <
           double{description.solver->least_fineness} * measured_size.*axis;
  };
  while (size != measured_size && stages[0].halvings > 0 &&
         (is_too_small(stages[0].halvings, &Offset::y) || is_too_small(stages[0].halvings, &Offset::x))) {
    stages = stages.subspan(1);
  }
  return stages.back().solves() || uncertainty ? stages : stages.first(stages.size() - 1);
}

void Executor::prepare(const LoadedField& field, const Frames& frames, const Options& options) {
  const Description& description = field.description();
  const int images = static_cast<int>(frames.conditions.size());
  require(images == 1 || description.solver->takes_batches, "the solver '{}' takes one frame at a time",
          description.solver->name);
  const std::span stages = stages_for(description, frames.size, frames.measured_size(), frames.conditions[0],
                                      frames.guess.given(), options.uncertainty);
  stage_count_ = static_cast<int>(stages.size());

  tape_.start(field.device());
  scales_.read(frames, field.device(), stages.front().halvings);
  if (std::ssize(stages_) < stage_count_) stages_.resize(stage_count_);
  for (int i = 0; i < stage_count_; ++i) {
    stages_[i].lay_out(field, {&scales_, &tape_, stages, i, options.training},
                       i > 0 ? &stages_[i - 1] : nullptr, options.uncertainty);
  }
  for (int i = stage_count_ - 1; i >= 0; --i)
    stages_[i].select_pixels(i + 1 < stage_count_ ? &stages_[i + 1] : nullptr);
}

int Executor::take_iterations() {
  int iterations = 0;
  for (Stage& stage : stages_) iterations += stage.solver().take_iterations();
  return iterations;
}

void Executor::run() {
  for (int i = 0; i < stage_count_; ++i) run_stage(i);
}

void Executor::write(const ResultArrays& out) {
  const Stage& last = stages_[stage_count_ - 1];
  const Raster& raster = last.raster();
  const Device device = scales_.device();
  const bool in_bands = device == Device::cpu && raster.images == 1;
  const int bands = in_bands ? std::clamp(raster.height / 32, 1, thread_count()) : 1;
  const int snaps = scales_.conditions().sharp ? kSnaps : 0;
  result_planes_.resize(bands);
  result_store_.lay_out(device, [&] {
    for (auto& planes : result_planes_) {
      planes[0] = result_store_.take(raster, kSettledChannels, in_bands ? kSnaps * kSnapReach + 1 : 0);
      for (int i = 1; i <= snaps; ++i)
        planes[i] = result_store_.take(raster, 1, in_bands ? 2 * kSnapReach + 1 : 0);
    }
  });
  const auto chain = [&](const Sweep& sweep, int band) {
    const auto& planes = result_planes_[band];
    const Address<const Conditions> conditions = last.evidence().conditions;
    sweep.run(Settle{last.evidence(), last.result(), planes[0]}, {snaps * kSnapReach}, {planes[0]});
    for (int i = 1; i <= snaps; ++i) {
      sweep.run(Snap{conditions, planes[0].slice(kSettledFilled), planes[i - 1], planes[i]},
                {(snaps - i) * kSnapReach}, {planes[i]});
    }
    sweep.run(WriteResult{conditions, scales_.is_coarse() ? DeviceImage{} : scales_.values(), planes[0],
                          planes[snaps], last.error(), out});
  };
  in_bands ? Sweep::in_bands(raster, bands, snaps * kSnapReach, chain) : chain(Sweep(device, raster), 0);
}

void Executor::read_truth(const Truth& truth) {
  const Device device = scales_.device();
  truths_.resize(stages_[0].description().halvings + 1);
  truth_store_.lay_out(device, [&] {
    for (int i = 0; i < std::ssize(truths_); ++i) {
      truths_[i] = {.conditions = scales_.evidence().conditions,
                    .measured = truth_store_.take(scales_.raster(i), 1),
                    .coverage = truth_store_.take(scales_.raster(i), 1)};
    }
  });
  Sweep(device, scales_.raster())
      .run(ReadMeasurements{device_image("the truth", truth.values, device, truth_copies_[0]),
                            {},
                            device_image("the cost", truth.cost, device, truth_copies_[1]),
                            truths_[0]});
  for (int i = 1; i < std::ssize(truths_); ++i) {
    const Raster& finer = scales_.raster(i - 1);
    Sweep(device, scales_.raster(i)).run(Halve{truths_[i - 1], {finer.height, finer.width}, truths_[i]});
  }
}

void Executor::score(const Truth& truth, Address<float> by_weights) {
  const Device device = scales_.device();
  const int images = scales_.raster().images;
  read_truth(truth);
  sums_.resize(stage_count_);
  sum_store_.lay_out(device, [&] {
    for (int i = 0; i < stage_count_; ++i) {
      sums_[i] = sum_store_.take({images, 1, stages_[i].raster().width}, kLossSums);
      sums_[i].row_mask = 0;
    }
  });
  sum_store_.clear();
  const Address<CropLoss> losses = losses_.uninitialised(device, std::size_t{1} * stage_count_ * images);
  // On the CPU, kernels that add to shared values must run on one thread.
  with_threads(1, [&] {
    for (int i = 0; by_weights && i < stage_count_; ++i) stages_[i].lay_out_gradients();
    for (int i = stage_count_ - 1; i >= 0; --i) {
      Stage& stage = stages_[i];
      const bool is_last = stage.place().solves_last();
      const Outputs& outputs = stage.description().outputs;
      const Loss loss{stage.evidence(),
                      truths_[stage.description().halvings],
                      stage.result(),
                      i + 1 == stage_count_ ? stage.error() : PlaneView{},
                      stage.gate(),
                      outputs.error,
                      {{outputs.trust, kTrustStart}, stage.solver().own_trusting_output()},
                      is_last,
                      !stage.description().solves() ? 0
                      : is_last                     ? 1
                                                    : kEarlierStageShare,
                      sums_[i],
                      losses + std::ptrdiff_t{i} * images};
      const Sweep sweep(device, stage.raster());
      sweep.run(SumLoss{loss});
      Sweep(device, {images, 1, 1}).run(TotalLoss{loss, stage.raster().width});
      if (!by_weights) continue;
      sweep.run(LossBackward{loss, stage.by_result(), stage.by_gate()});
      stage.backward(by_weights);
    }
  });
}

void Executor::read_losses(std::span<CropLoss> losses) {
  stage_losses_.resize(stage_count_ * losses.size());
  losses_.download(stage_losses_);
  for (std::size_t image = 0; image < losses.size(); ++image) {
    losses[image] = stage_losses_[(stage_count_ - 1) * losses.size() + image];
    for (int i = 0; i + 1 < stage_count_; ++i)
      losses[image].loss += stage_losses_[i * losses.size() + image].loss;
  }
}

}  // namespace mendfield::gated
